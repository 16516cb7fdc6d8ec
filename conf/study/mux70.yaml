description: the 70-multiplexer, with Nakata and Browne's parameters
algorithm: xcs_butz_wilson
problem: mux70
seeds: 3
