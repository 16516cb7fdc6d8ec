description: the 37-multiplexer, with Nakata and Browne's parameters
algorithm: xcs_butz_wilson
problem: mux37
seeds: 10
