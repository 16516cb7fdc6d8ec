description: a little of everything that a folder can hold
seeds: 2
trials: 300
population_size: 40
window: 100
record_every: 100
grid:
  - {problem: mux6, algorithm: [xcs, xcs_butz_wilson, zcs, holland, q_learning]}
  - {problem: mux6, selection: [roulette, tournament], tournament_size: [0.2, 0.4]}
  - {problem: mux6, algorithm: bucket_brigade, rules: rules.txt}
  - {problem: maze, path: maze.txt}
  - {problem: table, path: plants.csv, class_column: thrives, target: 0.9}
  - {problem: gymnasium, env: FrozenLake-v1, env_options: "is_slippery:false map_name:4x4", target: 0.99}
