"""Outside programs that some tests need."""

import os
import shutil

import pytest


def need(program):
    """The program's path. Without it the test is skipped, or fails if REQUIRE_PROGRAMS names it."""
    if path := shutil.which(program):
        return path
    if program in os.environ.get("REQUIRE_PROGRAMS", "").split():
        pytest.fail(f"`{program}` is required, but is not on PATH")
    pytest.skip(f"no `{program}` command on PATH")
