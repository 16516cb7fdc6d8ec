description: worker processes on this machine
workers: null     # one for each CPU
time_limit: null  # seconds that one run may take
checkpoint_every: 180  # seconds between saves of a long run's state
