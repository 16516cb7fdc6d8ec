description: Lanzi's Maze5
family: maze
layout: maze5
fixed: [layout]
trials: 3000
record_every: 50
max_steps: 1500
defaults_for:
  xcs:
    population_size: 4000
    epsilon0: 5
    p_wildcard: 0.3
    gamma: 0.7
    selection: tournament
  xcs_butz_wilson:
    population_size: 4000
    epsilon0: 5
    p_wildcard: 0.3
    gamma: 0.7
    selection: tournament
