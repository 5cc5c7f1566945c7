"""Load a call's text, in a thread, so that polls are answered meanwhile."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import anyio

from periscope.documents import ruler
from periscope.documents.access import Access
from periscope.documents.corpus import Corpus, token_bounds
from periscope.documents.listing import Listing, list_files
from periscope.documents.logs import Log
from periscope.documents.shelf import Shelf
from periscope.documents.sources import Skipped, Source, Text
from periscope.documents.spelling import printable
from periscope.errors import InputError
from periscope.settings import Settings
from periscope.watch import Watch


@dataclass(frozen=True)
class Loaded:
    """The files as they were when the call read them."""

    listing: Listing
    sources: list[Source]
    skipped: list[Skipped]
    list_again: Callable[[], Listing]

    def changed(self) -> list[str]:
        """The files that have been changed, deleted or added since."""
        changed = self.listing.changed()
        if not changed and self.listing.may_have_grown():
            known = {file.path for file in self.listing.files}
            with suppress(InputError):  # the next call says what is wrong now
                changed = [
                    printable(f.path) for f in self.list_again().files if f.path not in known
                ]
        return changed


async def load(
    paths: Sequence[str],
    texts: Sequence[Text],
    access: Access,
    settings: Settings,
    shelf: Shelf,
    watch: Watch,
) -> Loaded:
    """List and read the files."""

    def listed() -> Listing:
        return list_files(paths, access, settings)

    def progress(stage: str, seconds_left: float | None) -> None:
        anyio.from_thread.check_cancelled()
        watch.report(stage)
        watch.seconds_left = lambda: seconds_left

    def read() -> Loaded:
        listing = listed()
        loaded = Loaded(listing, *shelf.load(listing, texts, progress), listed)
        watch.seconds_left = lambda: None
        return loaded

    async def outdated() -> bool:
        return await anyio.to_thread.run_sync(listed) != loaded.listing

    watch.report("opening files")
    loaded = await anyio.to_thread.run_sync(read, abandon_on_cancel=True)
    watch.outdated = outdated
    return loaded


async def cut(
    sources: Sequence[Source], chunk_tokens: int, values: Sequence[str], watch: Watch
) -> Corpus:
    """Cut documents into chunks: of so many tokens each, or with 0 at their natural ends.

    Those of a log are then its kinds of entry, in which the question's `values` do not vary.
    """

    def chunked() -> Corpus:
        ruler.load(watch.report)
        watch.report("cutting the text into chunks")
        own, bounds = [], []
        for source in sources:
            anyio.from_thread.check_cancelled()
            if source.document.form == "log" and not chunk_tokens:
                source = replace(source, document=Log(source.document, values))
            document = source.document
            own.append(source)
            bounds.append(token_bounds(document, chunk_tokens) if chunk_tokens else document.bounds)
        return Corpus(own, bounds)

    return await anyio.to_thread.run_sync(chunked, abandon_on_cancel=True)
