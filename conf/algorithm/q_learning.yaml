learner: q_learning
