description: for bisect, multiplexer_scaling on 70 bits. Its law predicts 3,800 (2,540 to 5,700)
algorithm: xcs_butz_wilson
problem: multiplexer
bits: 70
trials: 2050000
record_every: 5000
subsumption_experience: 127
beta: 0.0474
epsilon0: 15.37
selection: tournament
crossover: uniform
p_wildcard: 1.0
mu: 0.01
mam: false
stop_at_convergence: true
save_curves: false
save_population: false
success: 0.9
grid:
  population_size: interval(20, 20000)
