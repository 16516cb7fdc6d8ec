description: whether adding the input's two halves carries
family: carry
bits: 6
trials: 30000
record_every: 250
defaults_for:
  xcs:
    population_size: 800
  xcs_butz_wilson:
    population_size: 800
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 800
    bid_noise: 0.002
    bid_tax: 0.0005
    c_bid: 0.09
    generation_gap: 0.126
    life_tax: 0.00029
    mu: 0.213
    nu: 0
    p_wildcard: 0
  holland:
    population_size: 800
    bid_noise: 0.0332
    bid_tax: 0.0043
    c_bid: 0.172
    generation_gap: 0.085
    life_tax: 0.0003
    list_size: 1
    mu: 0.00353
    nu: 0.831
    p_wildcard: 0
    theta: 290
  zcs:
    population_size: 800
    beta: 0.6
    match_tax: 0.0168
    nu: 0.563
    p_wildcard: 0
    theta: 100
