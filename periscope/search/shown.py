"""Which of the ordered leads are shown: none that is plainly nothing, and nothing twice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from periscope.documents.chunking import is_whole_entry
from periscope.documents.document import Document
from periscope.documents.passage import LONGEST, Passage
from periscope.documents.repeats import Shape, repeats, shape, without_numbers
from periscope.search import verdict
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.order import promise
from periscope.search.passages import tightened
from periscope.search.state import State

# Bytes of a third passage and of later ones, unless the judge is for them. Less lost evidence.
_THIRD = LONGEST // 2
_LATER = _THIRD // 2


@dataclass
class _Shown:
    lead: Lead
    hit: Hit
    passage: Passage
    entry: str
    """In a log, the line that matters most, unless a stack trace or the like goes with it."""


def hits(state: State, leads: Sequence[Lead]) -> list[Hit]:
    """The first lead is always shown, and so is the one that does most for the verdict."""
    surest = verdict.surest(state, leads)
    # A changelog that has the question's very words is no measure for the code that it is about.
    code = [x for x in leads if state.corpus.source(x.chunk).document.form == "code"]
    best = code[0] if code and leads[0].cues["pasted"] else leads[0]
    shown: list[_Shown] = []
    for lead in leads:
        document = state.corpus.source(lead.chunk).document
        worth = max(lead.score, promise(state, lead.link)) if lead.link else lead.score
        gap = 0 if lead is surest else best.score - worth
        if gap > state.profile.nothing and _is_nothing(state, lead, best):
            continue
        uses = [x.link.used for x in leads if x.link and x.link.source == lead.chunk]
        own = [x for x in shown if x.passage.path == state.corpus.source(lead.chunk).path]
        is_brief = is_weak(state, lead, gap, len(shown))
        if not (hit := _apart(state, tightened(state, lead, uses, is_brief=is_brief), own)):
            continue
        if len(shown) > 1 and gap > 0 and (document.form == "code" or lead.cues["judge"] < 0):
            hit = hit.shortened(state.corpus, _THIRD if len(shown) == 2 or lead.link else _LATER)
        passage = hit.passage(state.corpus)
        new = _Shown(lead, hit, passage, _entry(document, passage.focus))
        if not any(_fold(state, document, earlier, new) for earlier in own):
            shown.append(new)
        elif new.entry and (other := _another_line(state, document, new, own)):
            shown.append(other)
    numbers = {each.lead.chunk: number for number, each in enumerate(shown, 1)}
    return [
        each.hit._replace(via=f'"{link.name}", from passage {numbers[link.source]}')
        if (link := each.lead.link) and link.source in numbers
        else each.hit
        for each in shown
    ]


def is_weak(state: State, lead: Lead, gap: float, before: int) -> bool:
    """Whether a lead so far below the best is shown briefly. After the first few, half will do."""
    bar = state.profile.brief / (1 if before <= 2 else 2)
    return gap > bar and lead.cues["judge"] < 0 and not lead.link


def _is_nothing(state: State, lead: Lead, best: Lead) -> bool:
    """With less of the question than the best lead has, and no sign of saying it in other words."""
    fewer_words = sum(lead.words.values()) < sum(best.words.values())
    unlikely = verdict.log_odds(state, [lead]) <= state.profile.sweep_below
    return fewer_words and unlikely and lead.cues["judge"] < 0


def _apart(state: State, hit: Hit, earlier: Sequence[_Shown]) -> Hit | None:
    """Without what a whole clause has shown of it already; or None, if that is what matters."""
    offset, chunk_end = state.corpus.bounds[hit.chunk].tolist()
    start, end = hit.start, hit.end or chunk_end - offset
    for other in earlier:
        low, high = other.passage.start_char - offset, other.passage.end_char - offset
        if low <= hit.focus < high:
            return None
        start, end = (max(start, high), end) if high <= hit.focus else (start, min(end, low))
    return hit._replace(start=start, end=end)


def _entry(document: Document, focus: int) -> str:
    if document.form != "log":
        return ""
    text = document.text
    start, end = text.rfind("\n", 0, focus) + 1, text.find("\n", focus) + 1 or len(text)
    return text[start:end].strip() if is_whole_entry(text, start, end) else ""


def _fold(state: State, document: Document, earlier: _Shown, new: _Shown) -> bool:
    """If the new one repeats the earlier, make that stand for all the repeats, and say so."""
    if not (common := _in_common(state, document, earlier, new)):
        return False
    if earlier.hit.times:
        return True
    if (found := repeats(document, common)).total < 2:
        return False
    hit = earlier.hit._replace(times=found.total, last_line=document.line_at(found.last))
    if earlier.entry:  # the first of them is shown
        chunk = state.corpus.chunk_at(int(state.corpus.owner[hit.chunk]), found.start)
        start, end = (at - int(state.corpus.bounds[chunk, 0]) for at in (found.start, found.end))
        hit = hit._replace(chunk=chunk, start=start, end=end, focus=start)
    earlier.hit, earlier.passage = hit, hit.passage(state.corpus)
    return True


def _another_line(
    state: State, document: Document, repeat: _Shown, earlier: Sequence[_Shown]
) -> _Shown | None:
    """In place of a repeat: its chunk's line of a new kind with most of the question, if any."""
    seen = {without_numbers(x.strip()) for each in earlier for x in each.passage.text.split("\n")}
    lines = re.finditer(".+", state.corpus.text(repeat.lead.chunk))
    unseen = (line for line in lines if without_numbers(line[0].strip()) not in seen)
    best = max(unseen, key=lambda line: state.mentions.share(line[0]), default=None)
    if not (best and state.mentions.share(best[0])):
        return None
    hit = repeat.hit._replace(start=best.start(), end=best.end(), focus=best.start())
    if not (apart := _apart(state, hit, earlier)):
        return None
    passage = apart.passage(state.corpus)
    return _Shown(repeat.lead, apart, passage, _entry(document, passage.focus))


def _in_common(state: State, document: Document, one: _Shown, other: _Shown) -> Shape:
    if not (one.entry and other.entry):
        same = (one.passage.context, one.passage.text) == (
            other.passage.context,
            other.passage.text,
        )
        return (one.passage.text.strip(),) if same else ()
    if without_numbers(one.entry) != without_numbers(other.entry):
        return ()
    kept = " ".join(each.question for each in (state.mentions, state.also) if each)
    first, second = (shape(document, each.entry, kept) for each in (one, other))
    return first if first == second else ()
