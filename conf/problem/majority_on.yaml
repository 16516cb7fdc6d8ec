description: whether more than half of the bits are ones
family: majority
bits: 7
trials: 50000
record_every: 250
defaults_for:
  xcs:
    population_size: 2000
  xcs_butz_wilson:
    population_size: 2000
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 2000
    bid_noise: 0.0058
    bid_tax: 0.0072
    c_bid: 0.0491
    generation_gap: 0.8
    life_tax: 0.00001
    mu: 0.078
    nu: 0.161
    p_wildcard: 0
    theta: 2670
    bidding: specificity
  holland:
    population_size: 2000
    bid_noise: 0.115
    bid_tax: 0.029
    c_bid: 0.226
    generation_gap: 0.8
    life_tax: 0.00044
    list_size: 1
    mu: 0.002
    nu: 1
    p_wildcard: 0
    theta: 5000
    bidding: specificity
  zcs:
    population_size: 2000
    beta: 0.6
    match_tax: 0.01
    nu: 0.474
    p_wildcard: 0
    theta: 87
    mu: 0.196
