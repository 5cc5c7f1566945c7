"""Load a call's text, in a thread, so that polls are answered meanwhile."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import anyio

from periscope.cancelling import cancellable, checkpoint, in_thread
from periscope.documents import growing, ruler
from periscope.documents.access import Access
from periscope.documents.corpus import Corpus, token_bounds
from periscope.documents.listing import Listing, list_files
from periscope.documents.logs import Log
from periscope.documents.readers.text import GUESSED
from periscope.documents.shelf import Shelf
from periscope.documents.sources import Skipped, Source, Text
from periscope.documents.spelling import printable
from periscope.errors import InputError
from periscope.results import Result
from periscope.settings import Settings
from periscope.watch import Watch


@dataclass(frozen=True)
class Loaded:
    """The files as they were when the call read them."""

    listing: Listing
    sources: list[Source]
    skipped: list[Skipped]
    list_again: Callable[[], Listing]
    live: Mapping[str, growing.Snapshot]
    """The logs that may still be growing, by their paths. To them, new lines are no change."""

    def changed(self) -> list[str]:
        """The files that have been changed, deleted or added since."""
        changed = [path for path in self.listing.changed() if not self._has_only_grown(path)]
        if not changed and self.listing.may_have_grown():
            known = {file.path for file in self.listing.files}
            with suppress(InputError):  # the next call says what is wrong now
                changed = [
                    printable(f.path) for f in self.list_again().files if f.path not in known
                ]
        return changed

    def is_outdated(self) -> bool:
        """Whether the same paths now stand for other files, or for other content."""
        now, then = self.list_again(), self.listing
        if len(now.files) != len(then.files) or replace(now, files=then.files) != then:
            return True
        return not all(
            new == old or (new.path == old.path and self._has_only_grown(printable(old.path)))
            for new, old in zip(now.files, then.files, strict=True)
        )

    def noted[R: Result](self, result: R) -> R:
        """With a note of how far each log was read that may still be growing."""
        note = growing.note([source for source in self.sources if source.path in self.live])
        return replace(result, note=f"{result.note} {note}".strip())

    def surely_missing(self, words: Iterable[str]) -> tuple[str, ...]:
        """Of words that were not found: none, if a wrong guess at an encoding may hide them."""
        is_guessed = any(GUESSED in item.reason for item in self.skipped)
        return () if is_guessed else tuple(words)

    def _has_only_grown(self, path: str) -> bool:
        return path in self.live and self.live[path].holds()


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
        checkpoint()
        watch.report(stage)
        watch.seconds_left = lambda: seconds_left

    def read() -> Loaded:
        listing = listed()
        snapshots = growing.snapshots(listing)
        sources, skipped = shelf.load(listing, texts, progress)
        watch.seconds_left = lambda: None
        return Loaded(listing, sources, skipped, listed, growing.of_logs(snapshots, sources))

    async def outdated() -> bool:
        return await anyio.to_thread.run_sync(loaded.is_outdated)

    watch.report("opening files")
    loaded = await in_thread(read)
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
        for source in cancellable(sources):
            if source.document.form == "log" and not chunk_tokens:
                source = replace(source, document=Log(source.document, values))
            document = source.document
            own.append(source)
            bounds.append(token_bounds(document, chunk_tokens) if chunk_tokens else document.bounds)
        return Corpus(own, bounds)

    return await in_thread(chunked)
