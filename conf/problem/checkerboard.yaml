description: checkerboard of 3 × 3 × 3 cells, in real numbers
family: checkerboard
trials: 100000
record_every: 500
population_size: 2000
cover_spread: 0.3
