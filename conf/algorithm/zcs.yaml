learner: zcs
