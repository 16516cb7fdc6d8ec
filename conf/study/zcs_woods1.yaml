description: Wilson's ZCS in Woods1
algorithm: zcs
problem: woods1
trials: 10000
seeds: 20
