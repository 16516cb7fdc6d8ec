description: XCS restricted to fully specific rules, beside the Q-table that it then is
trials: 3000
seeds: 5
grid:
  - {algorithm: q_learning, problem: [woods1, maze4]}
  - algorithm: xcs
    problem: [woods1, maze4]
    p_wildcard: 0
    ga: false
    mam: false
    test_episodes: frozen
