description: majority of the first relevant_bits of the input
family: count_ones
bits: 11
relevant_bits: 5
trials: 50000
record_every: 250
defaults_for:
  xcs:
    population_size: 2000
  xcs_butz_wilson:
    population_size: 2000
  # What lcs-sweep tune found on mux11: see docs/fidelity.md.
  bucket_brigade:
    population_size: 2000
    bid_noise: 0.00263
    bid_tax: 0.0268
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.00169
    mu: 0.031
    nu: 0.687
    p_wildcard: 0.337
    theta: 470
    bidding: flat
  holland:
    population_size: 2000
    bid_noise: 0.002
    bid_tax: 0.0005
    c_bid: 0.5
    generation_gap: 0.8
    life_tax: 0.0028
    list_size: 6
    mu: 0.028
    nu: 0
    p_wildcard: 0.519
    theta: 250
    bidding: flat
  zcs:
    population_size: 2000
    beta: 0.6
    match_tax: 0.01
    nu: 0.463
    p_wildcard: 0.306
    theta: 1
