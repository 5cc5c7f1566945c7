"""The XML parts of a zipped document."""

import io
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any
from zipfile import ZipFile

from lxml import etree

Element = Any  # lxml ships no types
_SAFE = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def main_part(package: ZipFile) -> str:
    """The name of an Office package's document, workbook or presentation."""
    (main,) = links(package, "", "officeDocument").values()
    return main


def links(package: ZipFile, part: str, *kinds: str) -> dict[str, str]:
    """The parts of some kinds that a part refers to, by their ids."""
    folder, name = posixpath.split(part)
    index = posixpath.join(folder, "_rels", f"{name}.rels")
    if index not in package.NameToInfo:
        return {}
    targets = {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
        for link in tree(package, index)
        if link.get("Type").rpartition("/")[2] in kinds and link.get("TargetMode") != "External"
    }
    return {link: target for link, target in targets.items() if target in package.NameToInfo}


def tree(package: ZipFile, part: str) -> Element:
    """A part's XML."""
    return etree.fromstring(package.read(part), etree.XMLParser(**_SAFE))


def stream(package: ZipFile, part: str, *tags: str) -> Iterator[Element]:
    """Each element with one of these names as it ends, without holding the earlier ones."""
    with package.open(part) as xml:
        for _, element in etree.iterparse(xml, tag=[f"{{*}}{name}" for name in tags], **_SAFE):
            yield element
            element.clear()


def rewritten(package: ZipFile, trees: Mapping[str, Element]) -> bytes:
    """The package, with other XML in some of its parts."""
    with ZipFile(buffer := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(package.namelist()):
            copy.writestr(
                name, etree.tostring(trees[name]) if name in trees else package.read(name)
            )
    return buffer.getvalue()


def tag(element: Element) -> str:
    """An element's name, without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str, default: str = "") -> str:
    """An attribute in any namespace, of an element that may be None."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def is_on(switch: Element) -> bool:
    """Whether an element such as `<strike/>` is there, and not turned off."""
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def script_of(alignment: Element) -> int:
    """As `Style.script`, from a `<vertAlign>` that may be None."""
    return {"superscript": 1, "subscript": -1}.get(attribute(alignment, "val"), 0)
