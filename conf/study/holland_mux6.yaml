description: Holland's message list from random rules, by list size and life tax
algorithm: holland
problem: mux6
trials: 20000
record_every: 100
seeds: 20
grid:
  list_size: [2, 8]
  life_tax: [0, 0.001]
