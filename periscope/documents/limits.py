"""The limits on one call. Each refusal names the variable that lifts it."""

from periscope.errors import InputError, UnreadableError
from periscope.settings import Settings

MB = 1_000_000
# PDFium holds a stream several times over: one of 900 MB ended a process that was allowed 1.5 GB.
_STREAM_SHARE = 0.1


def check_count(count: int, settings: Settings) -> None:
    """Refuse a call that has come to too many files."""
    if count > settings.max_files:
        raise InputError(
            f"These paths hold more than {settings.max_files:,} files. "
            "Narrow them, or raise PERISCOPE_MAX_FILES."
        )


def check_size(size: int, settings: Settings) -> None:
    """Refuse a call that has come to too many bytes."""
    if size > settings.max_mb * MB:
        raise InputError(
            f"These paths hold more than {settings.max_mb:,} MB. "
            "Narrow them, or raise PERISCOPE_MAX_MB."
        )


def check_expanded(size: int, settings: Settings) -> None:
    """Refuse a file that has decompressed to too many bytes."""
    if size > settings.max_expanded_mb * MB:
        raise UnreadableError(
            f"expands to more than {settings.max_expanded_mb:,} MB; "
            "raise PERISCOPE_MAX_EXPANDED_MB to read it"
        )


def check_stream(size: int, settings: Settings) -> None:
    """Refuse a PDF in which one stream has decompressed to too many bytes."""
    if size > (most := settings.max_expanded_mb * _STREAM_SHARE) * MB:
        raise UnreadableError(
            f"has a stream that expands to more than {most:,g} MB; "
            "raise PERISCOPE_MAX_EXPANDED_MB to read it"
        )
