description: a Gymnasium environment, from env=FrozenLake-v1
family: gymnasium
trials: 2000
record_every: 50
defaults_for:
  xcs:
    population_size: 800
  xcs_butz_wilson:
    population_size: 800
