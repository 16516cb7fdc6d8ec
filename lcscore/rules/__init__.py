"""Parts that all learners share: conditions, matching, genetic operators, roulette."""
