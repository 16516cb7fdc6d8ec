description: real 6-multiplexer
family: real_multiplexer
dimensions: 6
fixed: [dimensions]
trials: 20000
record_every: 250
population_size: 800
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
