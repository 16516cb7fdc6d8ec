description: 20-bit multiplexer
family: multiplexer
bits: 20
fixed: [bits, variant]
trials: 150000
record_every: 1000
defaults_for:
  xcs:
    population_size: 2000
    p_wildcard: 0.5
  xcs_butz_wilson:
    population_size: 2000
    p_wildcard: 0.5
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 2000
    bid_noise: 0.0318
    bid_tax: 0.0048
    c_bid: 0.5
    generation_gap: 0.314
    life_tax: 0.00036
    mu: 0.0213
    nu: 0.737
    p_wildcard: 0.444
    theta: 291
    bidding: flat
  holland:
    population_size: 2000
    bid_noise: 0.0049
    bid_tax: 0.0005
    c_bid: 0.397
    generation_gap: 0.36
    life_tax: 0.0007
    list_size: 16
    mu: 0.0122
    nu: 0.542
    p_wildcard: 0.897
    theta: 790
    bidding: flat
  zcs:
    population_size: 2000
    beta: 0.6
    match_tax: 0.0456
    nu: 0.328
    p_wildcard: 0.785
    theta: 1
    mu: 0.008
