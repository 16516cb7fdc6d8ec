description: XCS in the four harder mazes, at Lanzi's settings where he gives them
algorithm: xcs_butz_wilson
seeds: 10
grid:
  problem: [woods2, maze5, maze6, woods14]
