description: Wilson's Woods1
family: maze
layout: woods1
fixed: [layout]
trials: 2000
record_every: 50
defaults_for:
  xcs:
    population_size: 800
  xcs_butz_wilson:
    population_size: 800
  bucket_brigade:
    population_size: 800
    p_wildcard: 0.8
    theta: 2000
    bidding: flat
    life_tax: 0.0003
  holland:
    bid_tax: 0.05
    bid_noise: 0.01
    life_tax: 0.0003
