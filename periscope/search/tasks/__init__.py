"""Tasks say what a search is for: which chunks to verify, when it is done, and its findings."""

from periscope.search.tasks.locate import Locate

Task = Locate
"""Every task is `Locate`, or changes what it needs of it."""
