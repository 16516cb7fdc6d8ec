learner: xcs
