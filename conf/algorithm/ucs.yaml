learner: ucs
