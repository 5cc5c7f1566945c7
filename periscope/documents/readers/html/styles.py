"""The little of CSS that changes what a text says: hiding, raising, striking and numbering."""

import re
from contextlib import suppress
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from periscope.documents.readers.marks import Style

UNSEEN = frozenset("script style template noscript datalist rp annotation".split())
_INLINE = ("span", "font", "small", "a", "b", "i")  # a table's cells are often small and at the top
_BY_TAG = {"sup": "super", "sub": "sub", "s": "through", "del": "through", "strike": "through"}
_BY_TYPE = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_STYLED = re.compile(
    r"vertical-align\s*:\s*(?:super|sub)|line-through|decoration[\w-]*\s*:\s*none"
    r"|display\s*:\s*(?:inline-)?(?:flex|grid)"
    r"|list-style(?:-type)?\s*:\s*(?:none|(?:lower|upper)-\w+)",
    re.I,
)
_NUMBERING = re.compile(r"((?:lower|upper)-\w+)|list-style\S*\s*:\s*none")
_MOVED_UP = re.compile(r"(?<![-\w])top\s*:\s*-|vertical-align\s*:\s*(?:top|0?\.[2-9])", re.I)
_SMALL = re.compile(
    r"font-size\s*:\s*(?:0?\.[4-8]\d*r?em|[4-8]\d%|small|x-small|[4-8](?:\.\d+)?p[tx])"
)
_MAX_RULES = 300  # each costs a pass over the page, and a page's own come last


class Styles:
    """Of one page, under any style sheets besides its own."""

    def __init__(self, page: LexborHTMLParser, sheets: str) -> None:
        self._by_rule: dict[int, str] = {}
        sheets += "".join(node.text() for node in page.css("style"))
        rules = (rule.split("{")[-2:] for rule in reversed(sheets.split("}")) if "{" in rule)
        telling = ((selectors, said) for selectors, body in rules if (said := _said(body)))
        for selectors, said in islice(telling, _MAX_RULES):
            with suppress(SelectolaxError):
                for node in page.css(selectors.rpartition("*/")[2].strip() or "*"):
                    self._by_rule[node.mem_id] = f"{self._by_rule.get(node.mem_id, '')} {said}"

    def of(self, node: LexborNode, outer: Style) -> Style:
        """The style of the text in an element."""
        said = self._words(node)
        is_raised = "super" in said or ("raised" in said and node.tag in _INLINE)
        script = 1 if is_raised else -1 if "sub" in said else outer.script
        line = re.search("through|decoration", said)  # the first word is that of the last rule
        return Style(script, outer.struck or bool(line and line[0] == "through"))

    def parts_children(self, node: LexborNode) -> bool:
        """Whether its children stand apart, though nothing is written between them."""
        return "display" in self._words(node) or node.tag in ("svg", "g")

    def numbering(self, node: LexborNode) -> str:
        """Of a list, as `lists.marker` takes it; or an empty string for none."""
        said = f"{self._words(node)} {_BY_TYPE.get(node.attributes.get('type') or '', '')}"
        if kind := _NUMBERING.search(said):
            return (kind[1] or "").replace("-", "_").replace("latin", "alpha")
        return "decimal" if node.tag == "ol" else "bullet"

    def _words(self, node: LexborNode) -> str:
        own = _said(node.attributes.get("style") or "")
        return f"{own} {self._by_rule.get(node.mem_id, '')} {_BY_TAG.get(node.tag or '', '')}"


def is_visible(node: LexborNode) -> bool:
    """What a style sheet hides is read, since that is often a tab or a fold that a click opens."""
    attributes = node.attributes
    is_hidden = attributes.get("hidden", "until-found") != "until-found"
    return not (is_hidden or HIDDEN.search(attributes.get("style") or "") or node.tag in UNSEEN)


def _said(declarations: str) -> str:
    """The words in them that matter here. Small text that is moved up is raised."""
    raised = ["raised"] if _SMALL.search(declarations) and _MOVED_UP.search(declarations) else []
    return " ".join([*_STYLED.findall(declarations), *raised]).lower()
