"""Word. What anydoc would drop or flatten is first written into the XML as text."""

import io
import posixpath
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile

from lxml import etree

from periscope.documents.blocks import Attachment, Block, Gap, Paragraph, Place
from periscope.documents.readers import UNKNOWN, drawings, format_of, image, office
from periscope.documents.readers.marks import QUOTED, RAISED, Style, about, in_font, joined, marked
from periscope.documents.readers.package import (
    Element,
    attribute,
    is_on,
    links,
    main_part,
    rewritten,
    script_of,
    tag,
    tree,
)

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_MAX_BASES = 20
_STRUCK = "struck"  # our own mark on a run


def read(data: bytes) -> Iterator[Block]:
    """The body and notes, then charts, page headers, footers, comments and other formats."""
    if not data.startswith(b"PK"):  # encrypted, or the older format under the newer name
        yield from office.read(data)
        return
    with ZipFile(io.BytesIO(data)) as package:
        main = main_part(package)

        def parts(*kinds: str) -> list[str]:
            return list(links(package, main, *kinds).values())

        styles = _styles([s for part in parts("styles") for s in tree(package, part)])
        stories = [main, *parts("footnotes", "endnotes", "header", "footer", "comments")]
        trees = {part: tree(package, part) for part in stories}
        unknown = sum(_write_out(root, styles) for root in trees.values())
        charts = _take_charts(package, trees)
        yield from office.read(rewritten(package, trees))
        for name, part in charts.items():
            yield Place(location=name)
            yield from drawings.blocks(tree(package, part))
        for kind in ("header", "footer"):
            texts = (_text(p) for part in parts(kind) for p in trees[part].iter("{*}p"))
            yield Place(location=f"page {kind}")
            yield from map(Paragraph, dict.fromkeys(texts))
            images = (i for part in parts(kind) for i in links(package, part, "image").values())
            yield from image.in_margin(map(package.read, images))
        yield Place(location="comments")
        for part in parts("comments"):
            yield from _comments(trees[part], trees[main])
        yield Place()
        for part in parts("aFChunk"):
            name, content = posixpath.basename(part), package.read(part)
            is_page = format_of(name) == UNKNOWN and content.lstrip().startswith(b"<")
            yield Attachment(name + ".html" * is_page, content)
    if unknown:
        yield Gap("some symbols are not known, and show as \ufffd")


def _styles(styles: list[Element]) -> dict[str, dict[str, Element]]:
    """Each style's properties of text, with those of the styles that it is based on."""
    by_name = {attribute(style, "styleId"): style for style in styles}
    resolved: dict[str, dict[str, Element]] = {}
    for name in by_name.keys() - {""}:
        chain = [name]
        while (base := attribute(by_name[chain[-1]].find("{*}basedOn"), "val")) in by_name:
            if not base or base in chain or len(chain) > _MAX_BASES:
                break
            chain.append(base)
        resolved[name] = {tag(e): e for n in chain[::-1] for e in by_name[n].iterfind("{*}rPr/*")}
    return resolved


def _take_charts(package: ZipFile, trees: dict[str, Element]) -> dict[str, str]:
    """Each chart's part, by the name that is left in its place. anydoc reads only some kinds."""
    charts: dict[str, str] = {}
    for story, root in trees.items():
        parts = links(package, story, "chart", "chartEx")
        for chart in root.findall(".//{*}chart") if parts else ():
            if part := parts.get(attribute(chart, "id")):
                charts[name := f"chart {len(charts) + 1}"] = part
                _add_to_run(chart, f" [{name}]")
                chart.getparent().remove(chart)
    return charts


def _write_out(root: Element, styles: dict[str, dict[str, Element]]) -> int:
    """Turn what each run shows into its text. Returns how many symbols were not known."""
    unknown = 0
    for control in list(root.iter("{*}sdt")):  # around rows or cells, which anydoc would drop
        if tag(control.getparent()) in ("tbl", "tr"):
            for inner in control.findall("{*}sdtContent/*"):
                control.addprevious(inner)
    for art in root.findall(".//{*}textpath[@string]"):  # a watermark, or other WordArt
        if next(art.iterancestors("{*}Fallback"), None) is None:
            _add_to_run(art, f" {art.get('string')} ")
    for ruby in list(root.iter("{*}ruby")):  # the reading aid goes, and the word under it stays
        _become_text(ruby, "".join(t.text or "" for t in ruby.iterfind("{*}rubyBase//{*}t")))
    for run in list(root.iter(root.tag.rpartition("}")[0] + "}r")):
        paragraph = next(run.iterancestors("{*}p"), run)
        names = paragraph.find("{*}pPr/{*}pStyle"), run.find("{*}rPr/{*}rStyle")
        said = {k: v for name in names for k, v in styles.get(attribute(name, "val"), {}).items()}
        said |= {tag(each): each for each in run.iterfind("{*}rPr/*")}
        font = attribute(said.get("rFonts"), "ascii") or attribute(said.get("rFonts"), "hAnsi")
        if is_on(said.get("strike")) or is_on(said.get("dstrike")):
            run.set(_STRUCK, "")
        script = script_of(said.get("vertAlign"))
        if (rise := attribute(said.get("position"), "val")).isdecimal() and int(rise) >= RAISED:
            script = 1
        for child in list(run):
            if (text := _shown(child, font)) is None:
                continue
            unknown += text.count("\ufffd") - (child.text or "").count("\ufffd")
            text = "" if is_on(said.get("vanish")) else marked(text, Style(script))
            if tag(child) == "fldChar":  # its own run is no place for text
                run.addprevious(holder := etree.Element(run.tag))
                _become_text(etree.SubElement(holder, run.tag), text)
            else:
                _become_text(child, text)
    return unknown


def _shown(child: Element, font: str) -> str | None:
    match tag(child):
        case "t":
            return in_font(child.text or "", font)
        case "noBreakHyphen":
            return "-"
        case "sym":
            character = chr(int(attribute(child, "char", "FFFD"), 16))
            shown = in_font(character, attribute(child, "font"))
            return "\ufffd" if "\ue000" <= shown <= "\uf8ff" else shown
        case "fldChar" if (box := child.find("{*}ffData/{*}checkBox")) is not None:
            state = box.find("{*}checked")
            return "☒" if is_on(box.find("{*}default") if state is None else state) else "☐"
        case "fldChar" if entries := child.findall("{*}ffData/{*}ddList/{*}listEntry"):
            chosen = (attribute(child.find(f".//{{*}}{n}"), "val") for n in ("result", "default"))
            return attribute(
                entries[min(int(next(filter(None, chosen), 0)), len(entries) - 1)], "val"
            )
    return None


def _add_to_run(drawn: Element, text: str) -> None:
    for run in islice(drawn.iterancestors("{*}r"), 1):
        _become_text(etree.SubElement(run, run.tag), text)


def _become_text(element: Element, text: str) -> None:
    element.clear()
    element.tag, element.text = element.tag.rpartition("}")[0] + "}t", text
    element.set(_SPACE, "preserve")


def _comments(comments: Element, body: Element) -> Iterator[Paragraph]:
    quotes: dict[str, str] = {}
    growing: set[str] = set()
    for element in body.iter("{*}commentRangeStart", "{*}commentRangeEnd", "{*}t"):
        if tag(element) == "commentRangeStart":
            growing.add(attribute(element, "id"))
        elif tag(element) == "commentRangeEnd":
            growing.discard(attribute(element, "id"))
        else:
            quotes |= {each: quotes.get(each, "") + (element.text or "") for each in growing}
            growing = {each for each in growing if len(quotes[each]) < QUOTED}
    for comment in comments:
        quote = quotes.get(attribute(comment, "id"), "")
        said = " ".join(map(_text, comment.iter("{*}p")))
        yield Paragraph(f"{attribute(comment, 'author') or 'Comment'}{about(quote)}: {said}")


def _text(paragraph: Element) -> str:
    """Its own runs. Those of a text box in it are another paragraph's."""
    pieces = []
    for run in paragraph.iter("{*}r"):
        if next(run.iterancestors("{*}p")) is paragraph:
            texts = (
                e.text or "" if tag(e) == "t" else " "
                for e in run.iterchildren("{*}t", "{*}tab", "{*}br")
            )
            pieces.append(marked("".join(texts), Style(struck=_STRUCK in run.attrib)))
    return joined("".join(pieces))
