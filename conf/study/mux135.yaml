description: the 135-multiplexer, with Nakata and Browne's parameters (about a quarter of an hour)
algorithm: xcs_butz_wilson
problem: mux135
seeds: 1
stop_at_convergence: true
