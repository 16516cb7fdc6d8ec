"""The learning systems. Each module declares its parameters and a `LearnerKind`."""
