# The options of a sweep when neither a study nor the command line chooses others.
defaults:
  - algorithm: xcs
  - problem: mux6
  - executor: local
