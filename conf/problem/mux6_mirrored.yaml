description: 6-bit multiplexer in Goldberg's order, data bits first
family: multiplexer
bits: 6
variant: mirrored
fixed: [bits, variant]
trials: 10000
record_every: 50
defaults_for:
  # Found by lcs-sweep tune: see docs/fidelity.md. bucket_brigade keeps Goldberg's values.
  holland:
    population_size: 400
    bid_noise: 0.094
    bid_tax: 0.0005
    c_bid: 0.101
    generation_gap: 0.0501
    life_tax: 0.000154
    list_size: 1
    mu: 0.0057
    nu: 0.997
    p_wildcard: 0
    theta: 91
  zcs:
    population_size: 400
    beta: 0.6
    match_tax: 0.0445
    nu: 0.079
    p_wildcard: 0
    theta: 94
