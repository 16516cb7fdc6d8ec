description: worker processes on this machine
workers: null     # one for each CPU
time_limit: null  # seconds that one run may take
