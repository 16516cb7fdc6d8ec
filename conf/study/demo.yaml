description: a first sweep, of learning rate, mutation and population size on the 6-multiplexer
problem: mux6
seeds: 20
grid:
  beta: [0.05, 0.2, 0.5]
  mu: [0.02, 0.1, 0.3]
  population_size: [100, 200, 400]
