"""What to read, in what order, and when to stop."""
