"""A study's grid as numbered runs with ids. No run is spelt out until a worker needs it."""
