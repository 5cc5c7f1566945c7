"""Whether an entry of a log reports trouble."""

import re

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
_STATUS = re.compile(r'(?:HTTP/[\d.]++"?|status\w*+"?[:=]?) ?([1-5])\d\d\b', re.I)


def of_entry(entry: str) -> float:
    """1 at the level of a warning or above; where it only reads as trouble, less; or else 0."""
    level = _LEVEL.search(entry)
    if level and (level[1] or level[2]).lower() in _GRAVE.split("|"):
        return 1
    status = _STATUS.search(entry)
    if not (status[1] in "45" if status else TROUBLE.search(entry)):
        return 0
    return 1 / 3 if level else 2 / 3
