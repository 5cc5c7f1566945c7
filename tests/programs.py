"""Outside programs that some tests need."""

import os
import shutil

import pytest

EVERYDAY = {"git", "grep"}  # a quick test may use these
is_quick_run = False  # tests/quick.py sets it


def slow(*values):
    """Parameters that make a test slow."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def only_if_slow(needed):
    """Fail a quick test, whether or not this machine has what it needs."""
    if is_quick_run and needed not in EVERYDAY:
        pytest.fail(f"this test needs {needed}: mark it `slow`")


def need(program):
    """The program's path. Without it the test is skipped, or fails if REQUIRE_PROGRAMS names it."""
    only_if_slow(program)
    if path := shutil.which(program):
        return path
    if program in os.environ.get("REQUIRE_PROGRAMS", "").split():
        pytest.fail(f"`{program}` is required, but is not on PATH")
    pytest.skip(f"no `{program}` command on PATH")
