description: why XCS needs accuracy, shown by predicting without fitness on the 11-multiplexer
problem: mux11
seeds: 30
grid:
  algorithm: [xcs, xcs_butz_wilson]
  fitness_weighting: [true, false]
