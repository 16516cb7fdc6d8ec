description: XCS in two mazes at the settings measured from xcspp and xcslib
algorithm: xcs_butz_wilson
p_wildcard: 0.33
seeds: 30
grid:
  - {problem: woods1, population_size: 800, trials: 2000}
  - {problem: maze4, population_size: 1600, trials: 3000}
