description: the reference experiment, XCS with 400 rules on the 6-multiplexer
algorithm: xcs
problem: mux6
population_size: 400
p_wildcard: 0.33
trials: 15000
record_every: 50
seeds: 100
