description: for bisect, the least population on hidden parity of order 2 to 6
algorithm: xcs_butz_wilson
problem: hidden_parity
bits: 11
selection: tournament
crossover: uniform
p_wildcard: 0.5
stop_at_convergence: true
save_curves: false
save_population: false
success: 0.9
grid:
  population_size: interval(10, 10000)
  zip:
    relevant_bits: [2, 3, 4, 5, 6]
    trials: [16000, 32000, 64000, 128000, 256000]  # 2,000 for each optimal rule
