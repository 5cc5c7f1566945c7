"""What can go wrong with a request, how often it is tried, and what the user is told."""

import random
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

FIRST_PAUSE = 0.25  # doubles with each try: a server that is down costs 2 s, a busy one 30 s
MOST_PAUSED = 120.0  # seconds of waiting for one request, whatever Retry-After asks

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|too long|too many tokens"
    r"|physical batch size",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fault:
    """One way to fail."""

    tries: int
    what: str
    fix: str
    """{0} stands for `Link.settings`."""


DOWN = Fault(4, "cannot be reached", "Start the server, or correct {0}_URL.")
UNREACHABLE = Fault(2, DOWN.what, DOWN.fix)
DROPPED = Fault(5, "keeps dropping the connection", "See the server's log.")
STALLED = Fault(2, "has stalled", "Restart it; if it is only slow, lower PERISCOPE_WINDOW.")
FROZEN = Fault(1, STALLED.what, "Restart it.")
BUSY = Fault(8, "is too busy", "Try again later, or give the server more capacity.")
BROKEN = Fault(3, "failed", "See the server's log.")
GARBLED = Fault(3, "sent a reply that cannot be read", "Check that {0}_URL is a model server.")
UNSCORED = Fault(
    3,
    "gave no usable log-probabilities",
    "Use vLLM 0.26 or later, llama-server, a recent Ollama, or another server that returns them.",
)
UNLABELLED = Fault(
    1, "did not answer with a label", "Use an instruction-tuned model whose thinking can be off."
)
DENIED = Fault(1, "refused the key", "Set {0}_API_KEY to the server's key.")
REFUSED = Fault(1, "refused the request", "Check {0}_URL and {0}_MODEL.")
TOO_LONG = Fault(1, "cannot fit the prompt in its window", "Shorten the question or the options.")


class FaultError(Exception):
    """One try has failed. Never leaves the link."""

    def __init__(self, fault: Fault, detail: str, retry_after: float = 0) -> None:
        super().__init__(detail)
        self.fault = fault
        self.retry_after = retry_after

    def pause(self, tries: int) -> float:
        """Seconds until the next try, spread so that requests do not come back together."""
        return max(self.retry_after, FIRST_PAUSE * 2.0 ** (tries - 1) * random.uniform(0.8, 1.2))


def from_exception(error: httpx2.RequestError) -> FaultError:
    """Name a failure of the connection."""
    detail = str(error) or type(error).__name__
    if isinstance(error, httpx2.ConnectTimeout):
        return FaultError(UNREACHABLE, detail)
    if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
        return FaultError(DOWN, detail)
    return FaultError(DROPPED, detail)


def from_response(response: httpx2.Response) -> FaultError:
    """Name a reply that is not a success."""
    status = response.status_code
    if status in (401, 403):
        return FaultError(DENIED, f"HTTP {status}")  # the body may quote part of the key
    detail = f"HTTP {status} {_message(response)}"
    if status in (408, 429, 502, 503, 504):
        return FaultError(BUSY, detail, _retry_after(response.headers.get("retry-after", "")))
    if status == 413 or _TOO_LONG.search(detail):
        return FaultError(TOO_LONG, detail)
    return FaultError(BROKEN if status >= 500 and status != 501 else REFUSED, detail)


def _message(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except ValueError, LookupError, TypeError:
        return response.text


def _retry_after(header: str) -> float:
    if header.isdecimal():
        return float(header)
    try:
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except ValueError, TypeError:
        return 0
