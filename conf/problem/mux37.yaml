description: 37-bit multiplexer
family: multiplexer
bits: 37
fixed: [bits, variant]
trials: 500000
record_every: 2500
defaults_for:
  xcs:
    population_size: 5000
    selection: tournament
    crossover: uniform
    p_wildcard: 0.8
    mu: 0.02
    nu: 0.5
  xcs_butz_wilson:
    population_size: 5000
    selection: tournament
    crossover: uniform
    p_wildcard: 1.0
    mu: 0.01
    mam: false
    subsumption_experience: 63
    beta: 0.082
    epsilon0: 30.23
