"""The library's blocking door."""

import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any, Concatenate, Self

from anyio.from_thread import start_blocking_portal

from periscope.aio import AsyncPeriscope


def _blocking[**P, R](
    method: Callable[Concatenate[AsyncPeriscope, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate[Periscope, P], R]:
    @wraps(method)
    def call(self: Periscope, /, *args: P.args, **options: P.kwargs) -> R:
        future: Future[R] = self._portal.start_task_soon(
            partial(method, self._inner, *args, **options)
        )
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    return call


class Periscope:
    """`AsyncPeriscope` with the same arguments and methods, for any number of threads.

    It closes at the end of a `with` block, on `close()`, or when the program ends.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        with ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self._inner = self._portal.call(partial(AsyncPeriscope, *args, **options))
            stack.enter_context(self._portal.wrap_async_context_manager(self._inner))
            self._close = weakref.finalize(self, stack.pop_all().close)

    locate_evidence = _blocking(AsyncPeriscope.locate_evidence)
    rank_documents = _blocking(AsyncPeriscope.rank_documents)
    answer_choice = _blocking(AsyncPeriscope.answer_choice)
    probe_document = _blocking(AsyncPeriscope.probe_document)
    find_text = _blocking(AsyncPeriscope.find_text)
    read_passage = _blocking(AsyncPeriscope.read_passage)

    def close(self) -> None:
        """Stop the engines and close the cache."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
