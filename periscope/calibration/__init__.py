"""Fit a judge's profile to searches whose right answers are known."""
