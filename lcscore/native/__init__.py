"""What lets the learners be written as plain classes and run as machine code."""
