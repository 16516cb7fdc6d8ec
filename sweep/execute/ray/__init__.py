"""The Ray executor.

Ray's client runs in a child process, the relay. Ray reads its settings from the environment once,
replaces signal handlers, waits minutes for a dead address and ends its own process when the head
node is lost. In a child, none of that can touch the user's session or the results in hand.
"""
