learner: holland
