"""Fits every number in periscope/search/profiles.json, on the tuning cases alone."""
