"""The part of every cached map's key that stands for this code."""

# Raise this with any change to chunking, the scout, the schedule or the readouts. Weights and
# thresholds, prompts and models are in the key by themselves.
SEARCH = 1
