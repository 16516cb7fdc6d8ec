"""A population of macroclassifiers that a genetic algorithm breeds niche by niche, as in XCS.

Each layer extends the one before: population, deletion, subsumption, selection, discovery.
"""
