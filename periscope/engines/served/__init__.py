"""Engines that talk to a model server: one file for each kind, over one HTTP link."""
