"""Which of the ordered leads are shown: none that is plainly nothing, and nothing twice."""

from collections.abc import Sequence
from dataclasses import dataclass

from periscope.documents.document import Document
from periscope.documents.passage import LONGEST, Passage
from periscope.documents.repeats import repeats
from periscope.search import verdict
from periscope.search.findings import Hit
from periscope.search.leads import SHORTLIST, Lead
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
        if _is_nothing(state, lead, best, gap, len(shown)):
            continue
        uses = [x.link.used for x in leads if x.link and x.link.source == lead.chunk]
        own = [x for x in shown if x.passage.path == state.corpus.source(lead.chunk).path]
        is_brief = is_weak(state, lead, gap, len(shown))
        if not (hit := _apart(state, tightened(state, lead, uses, is_brief=is_brief), own)):
            continue
        is_doubtful = document.form == "code" or lead.cues["judge"] < 0
        if len(shown) > 1 and gap > 0 and is_doubtful and document.form != "log":
            hit = hit.shortened(state.corpus, _THIRD if len(shown) == 2 or lead.link else _LATER)
        passage = hit.passage(state.corpus)
        if document.form == "log" or not any(_fold(document, each, passage) for each in own):
            shown.append(_Shown(lead, hit, passage))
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


def _is_nothing(state: State, lead: Lead, best: Lead, gap: float, before: int) -> bool:
    """Far below the best lead, with less of the question, and no sign of saying it in other words.

    Past the first dozen, a lead has to be close to the best, or likely evidence by itself.
    """
    profile, is_late = state.profile, before >= SHORTLIST
    if gap <= (profile.brief if is_late else profile.nothing) or lead.cues["judge"] >= 0:
        return False
    if best.cues["trouble"] >= 1:  # every fault in a log was asked for
        return not lead.cues["trouble"]
    fewer_words = sum(lead.words.values()) < sum(best.words.values())
    odds = verdict.log_odds(state, [lead])
    return odds <= profile.absent if is_late else fewer_words and odds <= profile.sweep_below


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


def _fold(document: Document, earlier: _Shown, new: Passage) -> bool:
    """If the new one repeats the earlier, make that stand for all the repeats, and say so."""
    if (earlier.passage.context, earlier.passage.text) != (new.context, new.text):
        return False
    if not earlier.hit.times and (found := repeats(document, new.text)):
        earlier.hit = earlier.hit._replace(times=found.total, last_line=found.last_line)
    return bool(earlier.hit.times)
