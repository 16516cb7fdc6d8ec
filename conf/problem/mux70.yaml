description: 70-bit multiplexer
family: multiplexer
bits: 70
trials: 3000000
record_every: 10000
defaults_for:
  xcs:
    population_size: 30000
    p_wildcard: 1.0
    mu: 0.01
    selection: tournament
    crossover: uniform
    mam: false
    subsumption_experience: 127
    beta: 0.0474
    epsilon0: 15.37
  xcs_butz_wilson:
    population_size: 30000
    p_wildcard: 1.0
    mu: 0.01
    selection: tournament
    crossover: uniform
    mam: false
    subsumption_experience: 127
    beta: 0.0474
    epsilon0: 15.37
