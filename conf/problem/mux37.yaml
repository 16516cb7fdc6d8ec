description: 37-bit multiplexer
family: multiplexer
bits: 37
trials: 1000000
record_every: 5000
defaults_for:
  xcs:
    population_size: 5000
    p_wildcard: 0.65
    selection: tournament
    crossover: uniform
  xcs_butz_wilson:
    population_size: 5000
    p_wildcard: 0.65
    selection: tournament
    crossover: uniform
