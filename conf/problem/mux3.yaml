description: 3-bit multiplexer
family: multiplexer
bits: 3
fixed: [bits, variant]
trials: 2000
record_every: 50
defaults_for:
  xcs:
    population_size: 200
  xcs_butz_wilson:
    population_size: 200
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 200
    bid_noise: 0.037
    bid_tax: 0.00148
    c_bid: 0.0425
    generation_gap: 0.0315
    life_tax: 0.000028
    mu: 0.002
    nu: 0.278
    p_wildcard: 0
    theta: 41
    bidding: flat
  holland:
    population_size: 200
    bid_noise: 0.0227
    bid_tax: 0.0005
    c_bid: 0.5
    generation_gap: 0.02
    life_tax: 0.000161
    list_size: 1
    mu: 0.289
    nu: 0.98
    p_wildcard: 0
    theta: 4400
  zcs:
    population_size: 200
    beta: 0.469
    match_tax: 0.0317
    mu: 0.0199
    nu: 0.504
    p_wildcard: 0.095
    theta: 14.1
