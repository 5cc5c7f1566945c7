"""Which of the ordered leads are shown: none that is plainly nothing, and no repeat."""

from collections.abc import Sequence

from periscope.documents.repeats import Shape, repeats, shape
from periscope.search import verdict
from periscope.search.findings import Hit
from periscope.search.leads import Lead
from periscope.search.order import promise
from periscope.search.passages import tightened
from periscope.search.state import State


def hits(state: State, leads: Sequence[Lead]) -> list[Hit]:
    """The first lead is always shown, and so is the one that does most for the verdict."""
    surest = max(leads, key=lambda lead: verdict.log_odds(state, [lead]))
    shown: list[Hit] = []
    said: dict[object, int] = {}
    for lead in leads:
        worth = max(lead.score, promise(state, lead.link)) if lead.link else lead.score
        gap = 0 if lead is surest else leads[0].score - worth
        if gap > state.profile.nothing and _is_nothing(lead, leads[0]):
            continue
        uses = [x.link.used for x in leads if x.link and x.link.source == lead.chunk]
        hit = tightened(state, lead, gap, uses)
        if any(_holds(state, earlier, hit) for earlier in shown):
            continue
        place = state.corpus.owner[hit.chunk], hit.passage(state.corpus).context
        if (first := said.setdefault((place, _repeatable(state, hit)[1]), len(shown))) < len(shown):
            shown[first] = _counted(state, shown[first])
            continue
        numbers = {earlier.chunk: number for number, earlier in enumerate(shown, 1)}
        if lead.link and lead.link.source in numbers:
            hit = hit._replace(via=f'"{lead.link.name}", from passage {numbers[lead.link.source]}')
        shown.append(hit)
    return shown


def _is_nothing(lead: Lead, best: Lead) -> bool:
    """Not relevant to the judge, and with less of the question than the best lead has."""
    return lead.cues["judge"] < 0 and sum(lead.words.values()) < sum(best.words.values())


def _holds(state: State, earlier: Hit, hit: Hit) -> bool:
    """Whether an earlier hit, grown to its whole clause, has what matters most in this one."""
    corpus = state.corpus
    passage, focus = earlier.passage(corpus), corpus.bounds[hit.chunk, 0] + hit.focus
    same_file = corpus.owner[hit.chunk] == corpus.owner[earlier.chunk]
    return bool(same_file and passage.start_char <= focus < passage.end_char)


def _repeatable(state: State, hit: Hit) -> tuple[Hit, Shape]:
    """All of a hit, as it stands; but in a log the line that matters most, with any numbers."""
    corpus = state.corpus
    if corpus.source(hit.chunk).document.form != "log":
        return hit, (hit.passage(corpus).text.strip(),)
    text = corpus.text(hit.chunk)
    start, end = text.rfind("\n", 0, hit.focus) + 1, text.find("\n", hit.focus + 1)
    line = hit._replace(start=start, end=max(end, 0))
    return line, shape(line.passage(corpus).text.strip(), kept=state.mentions.question)


def _counted(state: State, hit: Hit) -> Hit:
    if hit.occurrences:
        return hit
    line, own = _repeatable(state, hit)
    count, last_line = repeats(state.corpus.source(hit.chunk).document, own)
    return line._replace(occurrences=count, last_line=last_line) if count > 1 else hit
