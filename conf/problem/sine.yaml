description: sin 2πx, to approximate
family: sine
target: 0.99
