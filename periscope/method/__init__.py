"""The published method: the grid, the evidence map and its readouts. Pure NumPy."""
