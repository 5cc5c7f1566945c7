"""What the page says of a result. A reply's notes are for an agent, and these are for a person."""

import re
from collections.abc import Sequence

import numpy as np

from periscope.documents.corpus import Corpus
from periscope.results import EvidenceMap, Maps, Verdict
from periscope_schema import TOOLS

VERDICTS: dict[Verdict, str] = {
    "found": "Found",
    "undetermined": "Not sure",
    "absent": "Not in the text",
}
_MEANINGS: dict[Verdict, str] = {
    "found": "The text seems to answer this: read the passage to be sure.",
    "undetermined": "No passage is clearly an answer, but the text may still have one.",
    "absent": "The model saw no evidence.",
}
_PLAIN = {
    r'(use )?effort="full"( reads all)?': "ask for a full reading",
    r"(try|use) find_text": "search for the exact words",
    r"narrow `paths`": "ask about fewer files",
    r"the user runs": "you run",
    r"\bcall again\b": "make the report again",
    r"\b(the|this) call\b": r"\1 search",
    r"\b[\d,]+ chunks\b": "some of it",
    r"than a map has peaks": "than are listed",
    r", whatever the coverage": "",
    **{f"`{verdict}`": f"“{words}”" for verdict, words in VERDICTS.items()},
}
# Any other advice to use a tool or an argument, from the start of its clause to the end.
_TOOLS = rf"(?<![\w/])(?:{'|'.join(TOOLS)}|top_k|effort=|`\w+`)(?![\w/]|\.\w)"
_FOR_AN_AGENT = re.compile(rf"(?:[,:;] |(?<=\.) |^)[^.,:;]*(?:{_TOOLS})[^.]*\.?")


def plain(note: str) -> str:
    """A reply's note, without the names of tools and their arguments."""
    for pattern, words in _PLAIN.items():
        note = re.sub(pattern, words, note)
    note = _FOR_AN_AGENT.sub(lambda advice: "." * (advice[0][0] in ",:;"), note)
    return note.replace("`", "").strip()


def notice(result: Maps) -> str:
    """What limits all the answers."""
    count = sum(item.unreadable for item in result.skipped)
    unread = f"{count:,} item{'s' * (count > 1)} could not be read: see the foot of this page."
    return f"{plain(result.note)} {unread if count else ''}".strip()


def headline(found: EvidenceMap) -> str:
    """The verdict."""
    if found.totals.get("found"):
        return f"Found in {found.totals['found']:,} of {len(found.files):,}"
    return VERDICTS[found.verdict]


def note(found: EvidenceMap) -> str:
    """What the verdict rests on, and what to do about it."""
    words = ", ".join(f"“{word}”" for word in found.missing)
    nowhere = f" Words that occur nowhere: {words}." if words else ""
    return (plain(found.note) or _MEANINGS[found.verdict]) + nowhere


def reading(found: EvidenceMap, corpus: Corpus) -> str:
    """How much of the text the model read for a question."""
    is_read = ~np.isnan(found.cells.scores)
    has_log = any(source.document.whole is not source.document for source in corpus.sources)
    folded = " In a log, one entry stands for all of its kind." * has_log
    if is_read.all():
        return f"The model read all of the text.{folded}"
    if not is_read.any():
        return "The model scored no part of the text as a whole, so the map has no colours."
    share = _percent(corpus.lengths[is_read].sum() / corpus.lengths.sum())
    files = np.count_nonzero(np.bincount(corpus.owner, is_read))
    where = f", in {files:,} of {len(corpus.sources):,} files" * (len(corpus.sources) > 1)
    return (
        f"The model read {share} of the text{where}: what a quick search of all of it ranked "
        f"highest.{folded}"
    )


def left_out(corpus: Corpus, kept: Sequence[int]) -> str:
    """How much of the text is not in the page."""
    if len(kept) == len(corpus):
        return ""
    share = _percent(1 - corpus.lengths[[*kept]].sum() / corpus.lengths.sum())
    return f"To stay small, this page leaves out {share} of the text: the least related parts."


def _percent(share: float) -> str:
    """Of a share that is neither none nor all."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
