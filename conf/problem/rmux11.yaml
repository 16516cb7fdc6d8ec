description: real 11-multiplexer
family: real_multiplexer
dimensions: 11
fixed: [dimensions]
trials: 100000
record_every: 1000
population_size: 5000
defaults_for:
  xcs:
    theta: 1
    mu: 0.04
    nu: 0.8
    crossover: uniform
    mutate_after_crossover: true
  xcs_butz_wilson:
    theta: 12
    crossover: uniform
