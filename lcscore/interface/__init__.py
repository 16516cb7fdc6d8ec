"""What learners and problems have in common: parameters, inputs and actions, and result columns."""
