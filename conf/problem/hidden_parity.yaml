description: parity of the first relevant_bits of the input
family: parity
bits: 11
relevant_bits: 3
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
    bid_noise: 0.0288
    bid_tax: 0.00111
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.00078
    mu: 0.088
    nu: 0.593
    p_wildcard: 0.64
    theta: 1240
    bidding: flat
  holland:
    population_size: 800
    bid_noise: 0.0092
    bid_tax: 0.0005
    c_bid: 0.422
    generation_gap: 0.516
    life_tax: 0.00246
    list_size: 7
    mu: 0.0258
    nu: 0.484
    p_wildcard: 0.642
    theta: 215
    bidding: flat
  zcs:
    population_size: 800
    beta: 0.6
    match_tax: 0.5
    mu: 0.00353
    nu: 1
    p_wildcard: 0.368
    theta: 1
