"""The parts of a Word or PowerPoint package, for what anydoc leaves out."""

import posixpath
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from periscope.errors import UnreadableError

_MAX_PART = 32_000_000  # bytes; a tree takes ten times its XML, and a crowded slide has 1 MB


def main_part(package: ZipFile) -> str:
    """The name of the document or presentation itself."""
    (main,) = links(package, "", "officeDocument").values()
    return main


def links(package: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that a part refers to, by their ids."""
    folder, name = posixpath.split(part)
    index = posixpath.join(folder, "_rels", f"{name}.rels")
    if index not in package.NameToInfo:
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
        for link in tree(package, index)
        if link.attrib["Type"].endswith(f"/{kind}") and link.get("TargetMode") != "External"
    }


def tree(package: ZipFile, part: str) -> Element:
    """A part's XML."""
    with package.open(part.lstrip("/")) as stream:
        xml = stream.read(_MAX_PART)
    if len(xml) == _MAX_PART:
        raise UnreadableError("too large to convert safely (one of its XML parts)")
    return fromstring(xml)
