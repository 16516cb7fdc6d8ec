description: Goldberg's five experiments with the simple classifier system
algorithm: bucket_brigade
problem: mux6_mirrored
seeds: 60
grid:
  - {rules: perfect, bidding: flat, ga: false, trials: 2000}
  - {rules: hierarchy, bidding: [flat, specificity], ga: false, trials: 2000}
  - {rules: random, ga: [false, true], trials: 50000, record_every: 250}
