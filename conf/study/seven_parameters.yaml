description: all seven classic parameters of XCS at three values each (10,935 runs)
problem: mux6
seeds: 5
grid:
  beta: [0.1, 0.2, 0.4]
  epsilon0: [2, 10, 50]
  alpha: [0.05, 0.1, 0.5]
  theta: [2, 3, 10]
  mu: [0.02, 0.05, 0.1]
  nu: [0.2, 0.5, 0.8]
  population_size: [200, 400, 800]
