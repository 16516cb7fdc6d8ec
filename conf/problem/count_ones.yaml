description: majority of the first relevant_bits of the input
family: count_ones
bits: 11
relevant_bits: 5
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
    bid_noise: 0.002
    bid_tax: 0.051
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.00171
    mu: 0.00379
    nu: 1
    p_wildcard: 0.529
    theta: 47
    bidding: flat
  holland:
    population_size: 2000
    bid_noise: 0.021
    bid_tax: 0.0005
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.00066
    list_size: 1
    mu: 0.0216
    nu: 0.799
    p_wildcard: 0
    theta: 370
    bidding: flat
  zcs:
    population_size: 2000
    beta: 0.6
    match_tax: 0.0371
    nu: 0.898
    p_wildcard: 0.576
    theta: 1
    mu: 0.0064
