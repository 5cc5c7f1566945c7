"""Say what a system lacks when a compiled library does not load."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from periscope.errors import EngineError


@contextmanager
def loading() -> Iterator[None]:
    """Goes around an import of CTranslate2, whose wheel for Windows lacks the C++ runtime."""
    try:
        yield
    except (ImportError, OSError) as error:
        if sys.platform == "win32" and "dll" in str(error).lower():
            raise EngineError(
                f"The embedded models cannot load ({error}). Install the latest Microsoft Visual "
                "C++ Redistributable: https://aka.ms/vs/17/release/vc_redist.x64.exe, or "
                "vc_redist.arm64.exe for an arm64 Python."
            ) from error
        if isinstance(error, ImportError):
            raise EngineError(
                f"The embedded models cannot load ({error}). Install Periscope again."
            ) from error
        raise
