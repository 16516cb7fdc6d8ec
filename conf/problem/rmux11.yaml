description: real 11-multiplexer
family: real_multiplexer
dimensions: 11
fixed: [dimensions]
trials: 200000
record_every: 1000
population_size: 5000
defaults_for:
  xcs_butz_wilson:
    theta: 12
    crossover: uniform
