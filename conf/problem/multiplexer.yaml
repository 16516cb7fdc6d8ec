description: a multiplexer of any bits and variant
family: multiplexer
trials: 10000
record_every: 50
