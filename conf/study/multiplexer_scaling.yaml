description: for bisect, the least population on multiplexers of 6 to 37 bits
algorithm: xcs_butz_wilson
problem: multiplexer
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
  zip:
    bits: [6, 11, 20, 37]
    trials: [51000, 128000, 313000, 788000]  # 3,500 × bits^1.5
    record_every: [100, 250, 1000, 2500]
    # Nakata and Browne's settings for each size
    subsumption_experience: [7, 15, 31, 63]
    beta: [0.374, 0.229, 0.139, 0.082]
    epsilon0: [195.4, 109.9, 58.53, 30.23]
