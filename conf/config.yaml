# What a sweep does when neither a study nor the command line says otherwise.
defaults:
  - algorithm: xcs
  - problem: mux6
  - executor: local
  - _self_

seeds: 1
