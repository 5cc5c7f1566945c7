"""The part of a cache key that stands for our own code, so that no upgrade can leave it stale."""

import hashlib
import unicodedata
from pathlib import Path


def _digest(*patterns: str) -> str:
    files = (file for pattern in patterns for file in sorted(Path(__file__).parent.glob(pattern)))
    return hashlib.sha1(b"".join(file.read_bytes() for file in files)).hexdigest()


_CHUNKING = [
    f"documents/{name}.py" for name in ("chunking", "clauses", "document", "logs", "outline")
]
EMBEDDING = _digest(*_CHUNKING, "search/vectors.py")
LEARNING = _digest("documents/**/*.py", *(f"search/{x}.py" for x in ("index", "names", "terms")))
LEARNING += unicodedata.unidata_version  # which says what a letter is
SEARCH = _digest("documents/*.py", "method/*.py", "search/**/*.py", "search/*.json")
