"""Compiles classes of plain Python to machine code, with numba. It knows nothing of classifiers.

The rest of lcscore needs `Struct` and `Array` (structs.py), `@kernel` and `@inline` (kernels.py),
`@formula` (formulas.py) and `Random`. docs/architecture.md explains them.
"""
