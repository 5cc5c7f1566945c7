"""Paths become text with positions, and text becomes chunks."""
