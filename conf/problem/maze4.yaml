description: Lanzi's Maze4
family: maze
layout: maze4
fixed: [layout]
trials: 3000
record_every: 50
defaults_for:
  xcs:
    population_size: 1600
  xcs_butz_wilson:
    population_size: 1600
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 1600
    p_wildcard: 0.95
    theta: 1180
    bidding: specificity
    life_tax: 0.00094
    bid_noise: 0.0065
    bid_tax: 0.0331
    c_bid: 0.5
    generation_gap: 0.67
    mu: 0.247
    nu: 0.972
  holland:
    population_size: 1600
    bid_tax: 0.2
    bid_noise: 0.002
    life_tax: 0.00041
    c_bid: 0.5
    generation_gap: 0.199
    list_size: 2
    mu: 0.0275
    nu: 0.997
    p_wildcard: 0.272
    theta: 650
  zcs:
    population_size: 1600
    beta: 0.054
    match_tax: 0.5
    nu: 1
    p_wildcard: 0.027
    theta: 1.24
