"""Whether an entry of a log reports trouble."""

import re

import numpy as np
from numpy.typing import NDArray

from periscope.documents.document import Document

_ALIKE = 0.75  # of two entries' words: with so many in common, they are about one fault
_FAULTS = 200  # the commonest, which are compared with each other

TROUBLE = re.compile(
    r"(?:err(?:or|\b)|exception|fail|fatal|warn|panic|crit(?:ical|\b)|denied|refus|reject|invalid"
    r"|abort|crash|segfault|kill|time[d_ ]*out|unable|cannot|can't|could not|out of memory"
    r"|too many|no space|not found|unreachable|corrupt|exceeded|dropp|\blost\b|\bbad\b)",
    re.I,
)
_GRAVE = "warn|warning|err|error|fatal|crit|critical|severe|panic|alert|emerg"
_CALM = "trace|debug|info|notice|log"
# In capitals, in brackets, or as a field's value: the word "error" in a sentence is no level.
_LEVEL = re.compile(
    rf"\b({_GRAVE.upper()}|{_CALM.upper()})\b"
    rf"|(?i:(?:\[(?:\w*+:)?|<|(?:level|severity)\w*+\"?[:=] ?\"?)({_GRAVE}|{_CALM})\b)"
)
_HTTP_STATUS = re.compile(r'(?:HTTP/[\d.]++"?|status\w*+"?[:=]?) ?([1-5])\d\d\b', re.I)


def of_chunks(log: Document) -> NDArray[np.float32]:
    """More for a frequent fault; less for one that is like a commoner; none inside a trace."""
    starts = log.bounds[:, 0].tolist()
    opens = [all(part.start == start for part in log.outline.around(start)) for start in starts]
    counts = np.array([(log.repeats_at(start) or [1])[0] for start in starts])
    gravity = np.array([*map(_of_entry, log.chunks())], np.float32) * opens
    faults: list[set[str]] = []
    for chunk in np.argsort(-counts, kind="stable").tolist():
        if gravity[chunk] and len(faults) < _FAULTS:
            words = set(re.findall(r"[^\W\d_]++", log.chunk(chunk)))
            if any(len(words & other) > _ALIKE * len(words | other) for other in faults):
                gravity[chunk] /= 2
            else:
                faults.append(words)
    return np.asarray(gravity * (2 - counts ** (-1 / 2) / 2), np.float32)


def _of_entry(entry: str) -> float:
    """1 at the level of a warning or above; where it only reads as trouble, less; or else 0."""
    level = _LEVEL.search(entry)
    if level and (level[1] or level[2]).lower() in _GRAVE.split("|"):
        return 1
    status = _HTTP_STATUS.search(entry)
    if not (status[1] in "45" if status else TROUBLE.search(entry)):
        return 0
    return 1 / 3 if level else 2 / 3
