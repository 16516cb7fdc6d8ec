description: whether XCS updates a rule's error or its prediction first, on the 20-multiplexer
algorithm: xcs_butz_wilson
problem: mux20
seeds: 30
grid:
  update_order: [error_first, prediction_first]
