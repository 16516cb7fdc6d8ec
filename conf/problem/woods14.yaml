description: Cliff and Ross's Woods14
family: maze
layout: woods14
fixed: [layout]
trials: 5000
record_every: 50
max_steps: 500
defaults_for:
  xcs:
    population_size: 4000
    epsilon0: 0.05
    p_wildcard: 0.3
    gamma: 0.7
    gradient_descent: true
    mu: 0.01
    exploration: epsilon_greedy
    exploration_rate: 0.3
  xcs_butz_wilson:
    population_size: 4000
    epsilon0: 0.05
    p_wildcard: 0.3
    gamma: 0.7
    gradient_descent: true
    mu: 0.01
    exploration: epsilon_greedy
    exploration_rate: 0.3
    theta: 400
