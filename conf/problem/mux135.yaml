description: 135-bit multiplexer
family: multiplexer
bits: 135
trials: 5000000
record_every: 20000
defaults_for:
  xcs:
    population_size: 100000
    p_wildcard: 1.0
    mu: 0.01
    selection: tournament
    crossover: uniform
    mam: false
    subsumption_experience: 255
    beta: 0.0269
    epsilon0: 7.748
  xcs_butz_wilson:
    population_size: 100000
    p_wildcard: 1.0
    mu: 0.01
    selection: tournament
    crossover: uniform
    mam: false
    subsumption_experience: 255
    beta: 0.0269
    epsilon0: 7.748
