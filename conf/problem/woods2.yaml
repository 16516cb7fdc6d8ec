description: Wilson's Woods2
family: maze
layout: woods2
fixed: [layout]
trials: 4000
record_every: 50
defaults_for:
  xcs:
    population_size: 1600
    p_wildcard: 0.5
  xcs_butz_wilson:
    population_size: 1600
    p_wildcard: 0.5
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 1600
    p_wildcard: 0.948
    theta: 740
    bidding: flat
    life_tax: 0.00048
    bid_noise: 0.03
    bid_tax: 0.0241
    c_bid: 0.068
    generation_gap: 0.242
    mu: 0.0303
    nu: 0.769
  holland:
    population_size: 1600
    bid_tax: 0.053
    bid_noise: 0.00322
    life_tax: 0.000064
    c_bid: 0.094
    generation_gap: 0.092
    list_size: 7
    mu: 0.0094
    nu: 0.982
    p_wildcard: 0.074
    theta: 342
  zcs:
    population_size: 1600
    beta: 0.127
    match_tax: 0.0231
    mu: 0.0049
    nu: 0
    p_wildcard: 0.833
    theta: 1
