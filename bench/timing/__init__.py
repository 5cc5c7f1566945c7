"""Timings and costs, through the real interfaces. Run one at a time, on an idle machine."""
