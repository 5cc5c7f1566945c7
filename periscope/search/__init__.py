"""What to read, when to stop, and what it comes to. Start at `loop.py`."""
