"""How much of a text the meaning search embeds for one question."""

import numpy as np

from periscope.documents.corpus import Corpus, per_corpus
from periscope.documents.document import Document
from periscope.search.context import Context
from periscope.search.plan import BLINK_SECONDS, PATIENT_SECONDS, QUICK_SECONDS
from periscope.search.profile import Profile
from periscope.search.scouts.likeness import ONE_IN

# Annual reports have 0.1 to 0.3 of their text in tables. Most questions on them stay undetermined,
# and embedding more of them changed no tuning case.
_TABLED = 0.05


def reaches(context: Context, profile: Profile) -> list[float]:
    """The characters for each meaning scout. Each goes if those before it found nothing."""
    speed, whole = context.scouting.characters_per_second, float(context.corpus.lengths.sum())
    if context.effort != "auto":
        return [whole]
    if context.embed_seconds:
        return [context.embed_seconds * speed]
    # Single words are a poor guide from one language to another.
    is_patient = not profile.hurried or profile.multilingual or context.scouts_on_server
    if whole <= (PATIENT_SECONDS if is_patient else QUICK_SECONDS) * speed:
        return [whole]
    near, far = BLINK_SECONDS * speed, min(_worded(context.corpus) / ONE_IN, QUICK_SECONDS * speed)
    return [near, far] if far > 2 * near else [max(near, far)]


@per_corpus
def _worded(corpus: Corpus) -> float:
    """The characters of its running prose and code, where a thing may be said in other words."""
    return float(corpus.lengths @ np.array([*map(_is_worded, corpus.documents)])[corpus.owner])


def _is_worded(document: Document) -> bool:
    if document.form != "prose":
        return document.form == "code"
    tables = (part.end - part.start for part in document.outline.parts if part.kind == "table")
    return sum(tables) < _TABLED * len(document.text)
