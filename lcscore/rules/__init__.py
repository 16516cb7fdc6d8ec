"""What all learners share: kinds of conditions, lists of rules, mutation and roulette."""
