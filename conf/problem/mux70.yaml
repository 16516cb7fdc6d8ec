description: 70-bit multiplexer
family: multiplexer
bits: 70
fixed: [bits, variant]
trials: 1000000
record_every: 5000
defaults_for:
  xcs:
    population_size: 30000
    selection: tournament
    crossover: uniform
    p_wildcard: 0.9
    mu: 0.01
    nu: 0.5
  xcs_butz_wilson:
    population_size: 30000
    selection: tournament
    crossover: uniform
    p_wildcard: 1.0
    mu: 0.01
    mam: false
    subsumption_experience: 127
    beta: 0.0474
    epsilon0: 15.37
