"""Models behind one protocol: a span and questions in, label log-probabilities out."""
