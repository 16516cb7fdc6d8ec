description: Ray actors, on a cluster or on a private instance
workers: null     # one for each CPU of the cluster, as it grows and shrinks
time_limit: null  # seconds that one run may take
checkpoint_every: 180  # seconds between saves of a long run's state
address: null     # HOST:PORT or auto. Else RAY_ADDRESS; with neither, a private instance
