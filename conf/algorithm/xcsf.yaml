learner: xcsf
