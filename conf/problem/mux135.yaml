description: 135-bit multiplexer
family: multiplexer
bits: 135
fixed: [bits, variant]
trials: 5000000
record_every: 20000
defaults_for:
  xcs:
    population_size: 100000
    selection: tournament
    crossover: uniform
    p_wildcard: 0.9
    mu: 0.01
    nu: 0.5
  xcs_butz_wilson:
    population_size: 100000
    selection: tournament
    crossover: uniform
    p_wildcard: 1.0
    mu: 0.01
    mam: false
    subsumption_experience: 255
    beta: 0.0269
    epsilon0: 7.748
