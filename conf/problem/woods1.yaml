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
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 800
    p_wildcard: 0.893
    theta: 5000
    bidding: flat
    life_tax: 0.0000166
    bid_noise: 0.153
    bid_tax: 0.00212
    c_bid: 0.099
    generation_gap: 0.067
    mu: 0.04
    nu: 0.834
  holland:
    population_size: 800
    bid_tax: 0.151
    bid_noise: 0.00354
    life_tax: 0.00055
    c_bid: 0.078
    generation_gap: 0.493
    list_size: 3
    mu: 0.002
    nu: 0.895
    p_wildcard: 0.037
    theta: 278
  zcs:
    population_size: 800
    beta: 0.049
    match_tax: 0.0477
    mu: 0.067
    nu: 0.059
    p_wildcard: 0
    theta: 1
