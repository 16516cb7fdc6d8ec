description: sin 2π(x₁ + x₂), to approximate
family: oblique_sine
