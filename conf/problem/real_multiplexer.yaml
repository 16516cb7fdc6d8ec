description: real multiplexer of any size, from dimensions=20
family: real_multiplexer
trials: 20000
record_every: 250
population_size: 800
