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
