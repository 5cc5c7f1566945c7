"""HTML: the text that a browser shows."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from periscope.documents.extracted import Extracted
from periscope.documents.readers import text
from periscope.documents.readers.layout import Block, assemble

_UNSEEN = frozenset("script style template noscript iframe datalist rp".split())
_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_BLOCKS = _HEADINGS | frozenset(
    "address article aside blockquote body caption dd details div dl dt fieldset figcaption figure "
    "footer form header hr legend li main nav ol option p pre section summary table title tr "
    "ul".split()
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_SPACE = re.compile(r"[ \t\n\f]+")


def read(data: bytes) -> Extracted:
    """A paragraph for each block, and a section at each heading."""
    plain = text.read(data)
    root = LexborHTMLParser(plain.text).root
    return assemble(_blocks(root) if root else (), plain.gaps)


def _blocks(root: LexborNode) -> Iterator[Block]:
    pieces: list[str] = []
    headings = preformatted = 0
    for node, step in _tour(root):
        tag = node.tag
        if tag in _BLOCKS and pieces:
            shown = "".join(pieces)
            if not preformatted:
                shown = "\n".join(_SPACE.sub(" ", line).strip() for line in shown.split("\n"))
            yield Block(shown, location=shown.strip() if headings else "")
            pieces = []
        if node.is_text_node:
            content = node.text_content or ""
            pieces.append(content if preformatted else _SPACE.sub(" ", content))
        elif tag == "br" and step > 0:
            pieces.append("\n")
        elif tag in ("td", "th") and step > 0 and any(map(str.strip, pieces)):
            pieces.append(" | ")
        headings += step * (tag in _HEADINGS)
        preformatted += step * (tag == "pre")


def _tour(root: LexborNode) -> Iterator[tuple[LexborNode, int]]:
    """Each visible node, with 1 on the way in and -1 on the way out, at any depth."""
    stack = [(root, 1)]
    while stack:
        node, step = stack.pop()
        if step < 0 or node.is_text_node:
            yield node, step
        elif node.is_element_node and _is_visible(node):
            yield node, step
            stack.append((node, -1))
            stack += [(child, 1) for child in reversed(list(node.iter(include_text=True)))]


def _is_visible(node: LexborNode) -> bool:
    attributes = node.attributes
    hidden = "hidden" in attributes or _HIDDEN.search(attributes.get("style") or "")
    return not hidden and node.tag not in _UNSEEN
