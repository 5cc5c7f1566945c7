"""What the library returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from periscope.documents.corpus import Corpus
from periscope.documents.passage import Passage
from periscope.documents.sources import Skipped
from periscope.method.grid import Grid
from periscope.method.readouts import Scores

Effort = Literal["auto", "full", "paper"]
Verdict = Literal["found", "absent", "undetermined"]


@dataclass(frozen=True)
class Cost:
    """The text's size, and the judge's and reader's work on it. Cache hits are counted apart."""

    document_tokens: int = 0
    model_tokens: int = 0
    probes: int = 0
    cached_probes: int = 0


@dataclass(frozen=True, kw_only=True)
class Result:
    """What every result has. Only a `Watch` gives a partial one."""

    status: Literal["complete", "partial"] = "complete"
    seconds_left: int | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Excerpt(Result):
    """The result of `read_passage`."""

    passage: Passage | None = None


@dataclass(frozen=True)
class FileCount:
    """How many lines of a file match."""

    path: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Matches(Result):
    """The result of `find_text`."""

    total: int | None = None
    """How many lines match. None only while the result is partial."""
    total_files: int | None = None
    files: tuple[FileCount, ...] = ()
    """Those with the most matches first."""
    matches: Sequence[Passage] = ()
    """In reading order. Each stands for one line, or for `count` of them."""
    values: Mapping[str, int] = field(default_factory=dict)
    """What the pattern's named group matched, and in how many lines; the commonest first."""
    skipped: tuple[Skipped, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Judged(Result):
    """What every result that a model worked on has."""

    model: str = ""
    coverage: float = 0.0
    """The share of the text that the judge has read."""
    skipped: tuple[Skipped, ...] = ()
    cost: Cost = Cost()


@dataclass(frozen=True, kw_only=True)
class Evidence(Judged):
    """The result of `locate_evidence`."""

    verdict: Verdict = "undetermined"
    passages: tuple[Passage, ...] = ()
    missing: tuple[str, ...] = ()
    """The question's telling words, names and numbers that occur nowhere in the text."""


@dataclass(frozen=True)
class RankedDocument:
    """A document and its best passage. `copies` are other paths with the same content."""

    path: str
    score: float
    passage: Passage
    copies: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Ranking(Judged):
    """The result of `rank_documents`."""

    documents: tuple[RankedDocument, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Choice(Judged):
    """The result of `answer_choice`. `answer` is None unless it is likely to be right."""

    answer: str | None = None
    probabilities: tuple[float, ...] = ()
    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True, eq=False)
class Cells:
    """Every score of a map, as log-odds. NaN is unread."""

    grid: Grid
    scores: Scores
    """For each chunk: its score when read alone, or else the mean of its row's and column's."""
    local: Scores
    """For each row. All NaN with a cross-encoder, which reads chunks only."""
    strided: Scores
    """For each column."""
    passage: Callable[[int], Passage]
    """The whole of chunk n."""
    peak_chunks: tuple[int, ...] = ()
    """The chunk of each of the map's peaks, in their order."""
    corpus: Callable[[], Corpus] | None = None
    """The documents that the chunks are from. A call, so that `asdict` does not copy them."""


@dataclass(frozen=True)
class FileVerdict:
    """One cell of the table of files by questions."""

    path: str
    verdict: Verdict
    passage: Passage


@dataclass(frozen=True)
class EvidenceMap:
    """Where in the text the evidence for one question lies."""

    question: str
    map_id: str
    chunks: int
    side: int
    verdict: Verdict
    peaks: tuple[Passage, ...]
    cells: Cells = field(repr=False, compare=False)
    scores: tuple[float, ...] = ()
    """The direct readout: score(y) for each option, where the whole grid was probed with them."""
    missing: tuple[str, ...] = ()
    """As in `Evidence`."""
    note: str = ""
    """What to do next about this question."""
    files: tuple[FileVerdict, ...] = ()
    """With `by_file`, one for each file that was read."""
    totals: Mapping[Verdict, int] = field(default_factory=dict, compare=False)
    """With `by_file`, how many files have each verdict."""


@dataclass(frozen=True, kw_only=True)
class Maps(Judged):
    """The result of `probe_document`."""

    maps: tuple[EvidenceMap, ...] = ()
