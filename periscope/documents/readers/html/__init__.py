"""HTML: the text that a browser shows."""

import re
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from periscope.documents.blocks import Block, Gap, Heading, Paragraph
from periscope.documents.readers import image, text
from periscope.documents.readers.html.hidden import hides_text, open_panels
from periscope.documents.readers.html.styles import Styles, is_visible
from periscope.documents.readers.lists import marker
from periscope.documents.readers.marks import Style, joined, marked
from periscope.documents.readers.tables import repeated, table
from periscope.errors import UnreadableError

HIDDEN_TEXT = Gap("it has hidden text, which a browser does not show")
_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_BLOCKS = _HEADINGS | frozenset(
    "address article aside blockquote body caption dd details div dl dt fieldset figcaption figure "
    "footer form header hr iframe legend li main nav ol p pre section summary table td th title tr "
    "ul".split()
)
_WHOLE = ("select", "math", "iframe")  # read at once, and not entered
_FORMULAS = {"mfrac": "({})/({})", "msup": "{}^({})", "msub": "{}_({})", "msqrt": "√({})"}
_SPACE = re.compile(r"[ \t\n\f]+")
_NESTING = re.compile(r"<(/?)(div|section|article|blockquote|center|ul|ol|dl|table)[\s>]", re.I)
_MAX_DEPTH = 5000  # the parser's time grows with its square, and browsers stop nesting at 512
_MAX_SPAN = 1000
_LONG_CELL = 1000  # characters; a table with such a cell, and no header, lays out a page


def read(data: bytes) -> Iterator[Block]:
    """A paragraph for each block, with headings and tables."""
    plain = text.read(data)
    yield from map(Gap, plain.gaps)
    yield from blocks(plain.text)


def blocks(markup: str, sheets: str = "") -> Iterator[Block]:
    """Of a page that is already text, under any style sheets besides its own."""
    _check_depth(markup)
    tree = LexborHTMLParser(markup)
    open_panels(tree)
    if tree.root:
        yield from _Page(Styles(tree, sheets)).blocks(tree.root)
    if hides_text(tree):
        yield HIDDEN_TEXT


@dataclass
class _List:
    kind: str
    next: int
    step: int


@dataclass
class _Page:
    sheet: Styles
    styles: list[Style] = field(default_factory=lambda: [Style()])
    pieces: list[str] = field(default_factory=list)
    lists: list[_List] = field(default_factory=list)
    inside: Counter[str] = field(default_factory=Counter)
    marker: str = ""

    def blocks(self, root: LexborNode) -> Iterator[Block]:
        """Each visible node is met on the way in and on the way out, at any depth."""
        stack = [(root, True, "")]
        while stack:
            node, entering, before = stack.pop()
            tag = node.tag or ""
            self.pieces.append(before)
            if node.is_text_node:
                content = node.text_content or ""
                shown = content if self.inside["pre"] else _SPACE.sub(" ", content)
                self.pieces.append(marked(shown, self.styles[-1]))
            elif not entering or (node.is_element_node and is_visible(node)):
                if tag in _BLOCKS:
                    yield from self._flush()
                if not entering:
                    self._leave(tag)
                    continue
                yield from self._enter(node, tag)
                stack.append((node, False, ""))
                if tag == "table" and (whole := self._table(node)):
                    yield from whole
                elif tag not in _WHOLE:
                    between = " " * self.sheet.parts_children(node)
                    stack += [(c, True, between) for c in reversed([*node.iter(include_text=True)])]

    def _enter(self, node: LexborNode, tag: str) -> Iterator[Block]:
        attributes = {name: value or "" for name, value in node.attributes.items()}
        self.inside[tag] += 1
        self.styles.append(self.sheet.of(node, self.styles[-1]))
        if tag in ("ol", "ul"):
            step = -1 if "reversed" in attributes else 1
            first = 1 if step > 0 else sum(child.tag == "li" for child in node.iter())
            kind = self.sheet.numbering(node)
            self.lists.append(_List(kind, _number(attributes.get("start"), first), step))
        elif tag == "li" and self.lists:
            items = self.lists[-1]
            number = _number(attributes.get("value"), items.next)
            self.marker = f"{marker(items.kind, number)} " if items.kind else ""
            items.next = number + items.step
        elif tag == "iframe":
            yield from blocks(attributes.get("srcdoc", ""))
        elif tag == "img":
            if self.inside["td"]:  # where a picture is often the value, such as a tick
                self.pieces.append(f" {attributes.get('alt', '')} ")
            if encoded := attributes.get("src", "").partition(";base64,")[2]:
                with suppress(ValueError):  # a browser shows no picture either
                    yield from image.figure(b64decode(f"{unquote(encoded)}=="))
        else:
            self.pieces.append(_formula(node) if tag == "math" else _control(node, tag, attributes))

    def _leave(self, tag: str) -> None:
        self.inside[tag] -= 1
        self.styles.pop()
        if tag in ("ol", "ul"):
            self.lists.pop()
        elif tag == "li":
            self.marker = ""

    def _flush(self) -> Iterator[Block]:
        shown, self.pieces = joined("".join(self.pieces)), []
        if not shown.strip():
            return
        if not self.inside["pre"]:
            shown = "\n".join(_SPACE.sub(" ", line).strip() for line in shown.split("\n"))
        shown, self.marker = self.marker + shown, ""
        yield Heading(shown) if any(self.inside[tag] for tag in _HEADINGS) else Paragraph(shown)

    def _table(self, node: LexborNode) -> list[Block]:
        """Nothing, if it only lays out the page."""
        groups = [group for group in node.iter() if is_visible(group)]
        rows = [row for group in groups for row in group.iter() if is_visible(row)]
        rows = [row for row in rows if row.tag == "tr"]
        is_named = any(cell.tag == "th" for row in rows[:2] for cell in row.iter())
        grid: list[dict[int, str]] = [{} for _ in rows]
        others: list[Block] = []
        for top, row in enumerate(rows):
            left = 0
            for cell in filter(is_visible, row.iter()):
                if cell.css_first("table" if is_named else "table, pre, h1, h2, h3"):
                    return []
                found = list(_Page(self.sheet, [self.sheet.of(row, self.styles[-1])]).blocks(cell))
                others += [b for b in found if not isinstance(b, Paragraph | Heading)]
                content = " ".join(b.text for b in found if isinstance(b, Paragraph | Heading))
                if len(content) > _LONG_CELL and not is_named:
                    return []
                while left in grid[top]:
                    left += 1
                wide, tall = (_number(cell.attributes.get(n), 1) for n in ("colspan", "rowspan"))
                across = range(left, left + min(wide, _MAX_SPAN))
                for cells in grid[top : top + max(tall, 1)]:
                    cells |= dict.fromkeys(across, repeated(content))
                grid[top][left] = content
        used = sorted({column for cells in grid for column, content in cells.items() if content})
        if len(used) < 2:
            return []
        header = sum(row.parent is not None and row.parent.tag == "thead" for row in rows)
        header = header or all(cell.tag == "th" for cell in rows[0].iter())
        captions = (b for group in groups if group.tag == "caption" for b in self.blocks(group))
        shown = [[cells.get(column, "") for column in used] for cells in grid]
        return [*captions, table(shown, header=header), *others]


def _control(node: LexborNode, tag: str, attributes: dict[str, str]) -> str:
    """What a line break or a form's field shows."""
    if tag == "select":
        chosen = node.css("option[selected]") or node.css("option")[:1]
        return f" {', '.join(option.text(strip=True) for option in chosen)} "
    if tag != "input" or (kind := attributes.get("type", "").lower()) in ("hidden", "password"):
        return "\n" if tag == "br" else ""
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    return f" {attributes.get('value', '')} "


def _formula(node: LexborNode) -> str:
    """MathML on one line."""
    parts = [_formula(child) for child in node.iter() if is_visible(child)]
    form = _FORMULAS.get(node.tag or "", "")
    if parts and len(parts) == form.count("{}"):
        return form.format(*parts)
    return " ".join(parts) if parts else node.text(strip=True)


def _number(value: str | None, default: int) -> int:
    return int(value[:9]) if value and value.isdecimal() else default


def _check_depth(markup: str) -> None:
    depths: Counter[str] = Counter()
    for match in _NESTING.finditer(markup):
        tag = match[2].lower()
        depths[tag] = max(depths[tag] + (-1 if match[1] else 1), 0)
        if depths[tag] > _MAX_DEPTH:
            raise UnreadableError(f"nests elements more than {_MAX_DEPTH:,} deep")
