"""All the documents of one call, as one sequence of chunks."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, wraps
from itertools import pairwise
from pathlib import PurePath
from typing import Concatenate
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from periscope.cache import key
from periscope.cancelling import holding
from periscope.documents import ruler
from periscope.documents.document import Document
from periscope.documents.passage import Passage
from periscope.documents.sources import Source

_EXACT = 4_000_000  # characters up to which tokens are counted, not sampled: about half a second
_PIECES, _PIECE = 500, 600  # of a sample, and the characters of each
_RECENT = 6  # results of one function: an agent goes to and fro between a few folders and files


def per_document[T](compute: Callable[[Document], T]) -> Callable[[Document], T]:
    """Keep a function's result for as long as its document is kept."""
    results: WeakKeyDictionary[Document, T] = WeakKeyDictionary()
    turns: WeakKeyDictionary[Document, threading.Lock] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(document: Document) -> T:
        if document not in results:
            with holding(turns.setdefault(document, threading.Lock())):  # once for calls at once
                if document not in results:
                    results[document] = compute(document)
        return results[document]

    return remembered


def per_corpus[**P, T](
    compute: Callable[Concatenate[Corpus, P], T],
) -> Callable[Concatenate[Corpus, P], T]:
    """Keep a function's latest results for later calls on equal corpora. None may hold a text."""

    @lru_cache(_RECENT)
    def slot(*_: object) -> tuple[threading.Lock, list[T]]:
        return threading.Lock(), []

    def remembered(corpus: Corpus, /, *more: P.args, **named: P.kwargs) -> T:
        turn, result = slot(corpus.digest, more, *named.items())
        if not result:
            with holding(turn):
                result[:] = result or [compute(corpus, *more, **named)]
        return result[0]

    return remembered


def _sampled(documents: Sequence[Document]) -> int:
    """Their tokens, going by evenly spaced pieces."""
    starts = np.cumsum([0, *(len(document.text) for document in documents)])
    places = np.linspace(0, starts[-1], _PIECES, endpoint=False, dtype=int)
    owners = starts.searchsorted(places, "right") - 1
    own = zip(owners, places - starts[owners], strict=True)
    sample = "".join(documents[n].text[at : at + _PIECE] for n, at in own)
    return round(int(starts[-1]) * ruler.count(sample) / len(sample))


@per_document
def tokens(document: Document) -> int:
    """A document's length in ruler tokens."""
    if len(document.text) > _EXACT:
        return _sampled([document])
    return int(document.stored("tokens", lambda: np.array([ruler.count(document.text)]))[0])


@per_corpus
def _all_tokens(corpus: Corpus) -> int:
    wholes = [document.whole for document in corpus.documents]
    is_short = sum(len(whole.text) for whole in wholes) <= _EXACT
    return sum(map(tokens, wholes)) if is_short else _sampled(wholes)


def token_bounds(document: Document, size: int) -> NDArray[np.int64]:
    """The published method's chunks: `size` tokens each, wherever that falls."""
    return np.array(list(pairwise(ruler.token_cuts(document.text, size))), np.int64)


class Corpus:
    """Chunks are numbered through, in the order of the sources."""

    def __init__(self, sources: Sequence[Source], bounds: Iterable[NDArray[np.int64]]) -> None:
        parts = list(bounds)
        self.sources = sources
        self.documents = [source.document for source in sources]
        self.bounds = np.concatenate(parts)
        self.first = np.cumsum([0, *map(len, parts)])
        """The first chunk of each source, and then the number of chunks."""
        self.owner = np.repeat(np.arange(len(parts)), np.diff(self.first))
        """The source of each chunk."""
        self.lengths = np.diff(self.bounds)[:, 0].astype(np.float64)
        named = [(source.name, source.document.digest) for source in sources]
        self.digest = key(named, hashlib.sha1(self.bounds).hexdigest())
        """It changes whenever the texts, their names or their chunks do."""
        self.tokens = _all_tokens(self)
        """The length of all the text in ruler tokens."""

    @cached_property
    def own_first(self) -> NDArray[np.int64]:
        """As `first`, for the chunks into which the documents cut themselves."""
        return np.cumsum([0, *(len(document.bounds) for document in self.documents)])

    @cached_property
    def subject(self) -> str:
        """The name of its one file, or of the folder that its first file was found under."""
        first = self.sources[0]
        whole = first.path if len(self.sources) == 1 else first.path.removesuffix(first.name)
        return PurePath(whole).stem

    def __len__(self) -> int:
        return len(self.bounds)

    def part(self, start: int, end: int) -> Corpus:
        """That of a run of its sources."""
        edges = pairwise(self.first[start : end + 1])
        return Corpus(self.sources[start:end], (self.bounds[low:high] for low, high in edges))

    def source(self, chunk: int) -> Source:
        """The source that a chunk is from."""
        return self.sources[int(self.owner[chunk])]

    def text(self, chunk: int) -> str:
        """A chunk's text."""
        start, end = self.bounds[chunk]
        return self.source(chunk).document.text[start:end]

    def chunk_at(self, source: int, offset: int) -> int:
        """The chunk that holds a character of a source."""
        first, last = self.first[source : source + 2]
        return int(first + max(np.searchsorted(self.bounds[first:last, 0], offset, "right") - 1, 0))

    def page(self, chunk: int) -> tuple[int, int | None]:
        """A chunk's source, and its page if it has one."""
        section = self.source(chunk).document.section_at(self.bounds[chunk, 0])
        return int(self.owner[chunk]), section.page

    def chunks_in(self, source: int, start: int, end: int) -> range:
        """Those that hold any of a stretch of a source."""
        last = self.chunk_at(source, max(end - 1, start))
        return range(self.chunk_at(source, start), last + 1)

    def framed(self, chunk: int) -> str:
        """A chunk as it is read alone: under its location and context, and code under its path."""
        source, (start, end) = self.source(chunk), self.bounds[chunk].tolist()
        passage = Passage.at(source, start, end)
        name = source.name if source.document.form == "code" and len(self.sources) > 1 else ""
        location = "" if passage.location in passage.text else passage.location
        lines = name, location, passage.context, passage.text
        return "\n".join(filter(None, lines)).strip()

    def span(self, chunks: Iterable[int]) -> str:
        """Chunks as one text. Neighbours run on, and a blank line stands for each jump."""
        parts: list[str] = []
        last = -1
        for chunk in chunks:
            if parts and (chunk != last + 1 or self.owner[chunk] != self.owner[last]):
                parts[-1] = parts[-1].rstrip() + "\n\n"
            parts.append(self.text(last := chunk))
        return "".join(parts).strip()
