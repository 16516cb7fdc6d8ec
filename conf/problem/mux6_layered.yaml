description: 6-bit multiplexer with a payoff for each address and bit
family: multiplexer
bits: 6
variant: layered
fixed: [bits, variant]
trials: 10000
record_every: 50
defaults_for:
  # Found by lcs-sweep tune: see docs/fidelity.md.
  bucket_brigade:
    population_size: 400
    bid_noise: 0.066
    bid_tax: 0.0087
    c_bid: 0.5
    generation_gap: 0.191
    life_tax: 0.000096
    mu: 0.3
    nu: 0.3
    p_wildcard: 0.285
  holland:
    population_size: 400
    bid_noise: 0.047
    bid_tax: 0.0076
    c_bid: 0.131
    generation_gap: 0.367
    life_tax: 0.00045
    list_size: 1
    mu: 0.0136
    nu: 0.544
    p_wildcard: 0
  zcs:
    population_size: 400
    beta: 0.25
    match_tax: 0.01
    mu: 0.0072
    nu: 1
    p_wildcard: 0
    theta: 100
