description: your own table, from path=my_table.csv
family: table
trials: 50000
record_every: 250
defaults_for:
  xcs:
    population_size: 2000
    p_wildcard: 0.6
  xcs_butz_wilson:
    population_size: 2000
    p_wildcard: 0.6
