"""Reasons that several readers give."""

from collections.abc import Iterator
from contextlib import contextmanager

from periscope.cancelling import checkpoint
from periscope.errors import UnreadableError

ENCRYPTED = "encrypted; save a copy without the password"
NO_ANYDOC = "needs firecrawl-anydoc; on Windows on Arm, install Periscope with an x64 Python"
TOO_LARGE = "too large for the memory that is free"


@contextmanager
def parsing() -> Iterator[None]:
    """Blame the file for a parser's failure, so that it does not cost the other files' answer."""
    try:
        yield
    except UnreadableError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # no parser lists its errors, and a Rust panic is no Exception
        checkpoint()  # or a cancelled call would leave the file marked as corrupt
        raise UnreadableError(f"corrupt or truncated ({type(error).__name__})") from error
