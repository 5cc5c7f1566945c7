"""A result of `probe_document` as one HTML page, for a person to read."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from periscope.results import Maps
from periscope_server.drawing.report import excerpts
from periscope_server.drawing.report.contents import contents
from periscope_server.drawing.report.marks import marks_of

_STYLES = "theme", "layout", "text", "map", "lists", "print"
# Joined into one module, in which each may use the names of those before it.
_SCRIPTS = "dom", "store", "model", "text", "map", "reader", "lists", "print", "main"


def page(result: Maps) -> str:
    """The page. Questions, paths and text enter it only as packed data, never as markup."""
    # The questions of one result share their documents.
    documents = result.maps[0].cells.corpus
    assert documents
    corpus = documents()
    marks = [marks_of(found, corpus) for found in result.maps]
    kept = excerpts.choose(corpus, result.maps, marks)
    data = [
        _packed("contents", contents(result, corpus, marks, kept)),
        *(_packed(*block) for block in excerpts.blocks(kept, corpus, result.maps[0].cells)),
    ]
    style = "".join(_asset("styles", f"{name}.css") for name in _STYLES)
    script = "".join(_asset("scripts", f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data="\n".join(data),
    )


def _packed(name: str, data: object) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    packed = zlib.compress(text.encode(errors="backslashreplace"))  # as JSON writes a surrogate
    return f'<script type="text/plain" id="{name}">{b64encode(packed).decode()}</script>'


def _asset(*path: str) -> str:
    return files(__name__).joinpath(*path).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()
