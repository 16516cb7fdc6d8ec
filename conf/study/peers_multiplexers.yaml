description: XCS on the multiplexers at the settings measured from xcspp and xcslib
algorithm: xcs_butz_wilson
p_wildcard: 0.33
seeds: 100
grid:
  - {problem: mux6, population_size: 400, trials: 10000}
  - {problem: mux11, population_size: 800, trials: 20000}
