"""Seeded prose to hide facts in."""

import random
from pathlib import Path

from periscope.documents.extracted import Extracted
from periscope.documents.readers import code
from periscope.documents.readers.code import syntax

ROOT = Path(__file__).parent.parent
HANDBOOK = ROOT / "examples" / "handbook.md"

_WHO = (
    "miller weaver shepherd widow pedlar clerk innkeeper drover mason tinker parson carter".split()
)
_DID = (
    "watched passed praised followed remembered greeted sketched avoided described admired".split()
)
_WHAT = (
    "meadow orchard wagon hedge brook market chapel barn heron willow lane cottage stile".split()
)
_WHEN = ["at dawn", "before supper", "in the rain", "all afternoon", "on Sunday", "by lamplight"]


def paragraphs(count, seed=0):
    chance = random.Random(seed)

    def sentence():
        who, did, when = (chance.choice(words) for words in (_WHO, _DID, _WHEN))
        what, near = chance.sample(_WHAT, 2)
        return f"The {who} {did} the {what} beside the {near} {when}."

    return [" ".join(sentence() for _ in range(chance.randint(3, 9))) for _ in range(count)]


def prose(count, planted=None, seed=0):
    """So many paragraphs, a blank line between them. Paragraph n is on line 2n + 1."""
    parts = paragraphs(count, seed)
    for number, fact in (planted or {}).items():
        first, _, rest = parts[number].partition(". ")
        parts[number] = f"{first}. {fact} {rest}"
    return "\n\n".join(parts) + "\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def as_code(source, suffix=""):
    """Parsed in this process, where the product uses its worker."""
    return code.outlined(Extracted(source), suffix, syntax.read)
