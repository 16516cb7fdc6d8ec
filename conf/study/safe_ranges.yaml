description: which settings of XCS and the bucket brigade succeed on three problems (49,152 runs)
problem: [mux6, mux11, hidden_parity]
samples: 8192
save_curves: false
save_population: false
grid:
  - algorithm: xcs
    beta: interval(0.02, 0.6)
    epsilon0: tag(log, interval(1, 300))
    alpha: tag(log, interval(0.01, 1))
    theta: tag(log, interval(1, 100))
    mu: tag(log, interval(0.005, 0.3))
    nu: interval(0, 1)
    population_size: tag(log, interval(200, 3200))
  - algorithm: bucket_brigade
    c_bid: interval(0.1, 0.9)
    bid_tax: tag(log, interval(0.0003, 0.03))
    p_wildcard: interval(0.2, 0.9)
    theta: tag(log, interval(10, 200))
    mu: tag(log, interval(0.01, 0.3))
    nu: interval(0, 1)
    population_size: tag(log, interval(200, 3200))
