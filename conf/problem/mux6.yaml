description: 6-bit multiplexer
family: multiplexer
bits: 6
fixed: [bits, variant]
trials: 10000
record_every: 50
defaults_for:
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 400
    bid_noise: 0.0253
    bid_tax: 0.0079
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.0000245
    mu: 0.3
    nu: 0.629
    p_wildcard: 0.018
    theta: 2990
    bidding: flat
  holland:
    population_size: 400
    bid_noise: 0.0261
    bid_tax: 0.0087
    c_bid: 0.5
    generation_gap: 0.51
    life_tax: 0.00094
    list_size: 2
    mu: 0.0141
    nu: 0.836
    p_wildcard: 0.017
    theta: 360
  zcs:
    population_size: 400
    beta: 0.6
    match_tax: 0.0127
    mu: 0.00324
    nu: 0.699
    p_wildcard: 0
    theta: 100
