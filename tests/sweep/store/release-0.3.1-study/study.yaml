plugins: slow.py
seeds: 2
trials: 200
record_every: 100
grid:
  - {algorithm: slow, problem: mux3, share: [0.5, 1]}
  - {algorithm: ucs, problem: table, path: ../release-0.1.1-study/plants.csv, population_size: 30}
  - {algorithm: q_learning, problem: gymnasium, env: FrozenLake-v1}
