description: your own map, from path=my_maze.txt
family: maze
trials: 5000
record_every: 50
max_steps: 200
defaults_for:
  xcs:
    population_size: 4000
  xcs_butz_wilson:
    population_size: 4000
