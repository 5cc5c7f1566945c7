"""One module for each format, imported on first use.

The `read` of a plain format takes bytes to `Extracted`. That of a converted one takes bytes to
blocks, and runs in the worker. Code is read as text, and then `code.outlined` has it parsed there.
"""

import re
from importlib import import_module

from periscope.documents.extracted import Extracted
from periscope.documents.readers.faults import parsing

VERSION = 8
"""Part of the key of converted text: raise it whenever a reader's output changes."""

UNKNOWN = "unknown"
_SUFFIXES = {
    "text": "txt text rst adoc org tex srt vtt",
    "log": "log out",
    "csv": "csv tsv",
    "markdown": "md markdown mdx rmd qmd",
    "code": "py pyi pyx js jsx mjs cjs ts mts cts tsx vue svelte java kt kts scala groovy gradle c "
    "h cc cpp cxx hh hpp cu m mm cs fs go rs swift dart zig rb php pl pm lua r jl ex exs erl hs ml "
    "clj el lisp sh bash zsh fish ps1 psm1 bat sql proto graphql tf nix cmake mk css scss less sol "
    "v sv vhd asm s f f90 yaml yml toml ini cfg",
    "xml": "xml xsd xsl xslt svg rss atom xlf xliff tmx resx kml gpx",
    "json": "json jsonl ndjson jsonc geojson har",
    "notebook": "ipynb",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "word": "docx docm dotx",
    "opendocument": "odt ott odp",
    "rtf": "rtf",
    "epub": "epub",
    "office": "doc ppt pps",
    "slides": "pptx pptm ppsx ppsm potx",
    "sheets": "xlsx xlsm xltx xls xlsb ods",
    "mail": "eml mbox mht mhtml",
    "outlook": "msg",
    "image": "png jpg jpeg gif bmp tif tiff webp",
}
_BY_SUFFIX = {suffix: reader for reader, text in _SUFFIXES.items() for suffix in text.split()}
_CODE_NAMES = ("makefile", "dockerfile", "gemfile", "rakefile", "cmakelists.txt")
_WRAPPING = re.compile(r"(?:\.\d{1,20})?(?:\.(?:gz|bz2|xz))?$")  # as in "app.log.2.gz"

PLAIN = frozenset({"text", "log", "csv", "markdown", "code", "xml", "json"})
"""Readers that keep the file's own line numbers."""
MAY_BE_LOGS = frozenset({"log", "text", "json", UNKNOWN})
CONVERTED = frozenset(_SUFFIXES) - PLAIN
ZIPPED = frozenset({"word", "opendocument", "epub", "office", "slides", "sheets"})
_OLE = b"\xd0\xcf\x11\xe0"
# What programs export under the suffix doc or xls, because Office opens it.
_DISGUISED = {
    "rtf": re.compile(rb"\{\\rtf"),
    "xml": re.compile(rb"(?:\xef\xbb\xbf)?<\?xml[^>]*>\s*<(?:\?mso-application|Workbook)"),
    "html": re.compile(rb"(?:\xef\xbb\xbf)?\s*+<"),
    "mail": re.compile(rb"(?:MIME-Version|Date|Message-ID|From): "),
    "csv": re.compile(rb"[^\0\n]{0,999}[\t,;][^\0\n]{0,9999}\n|\xff\xfe"),
}
_ENVELOPE = re.compile(rb"From \S+ +\w{3} \w{3} [ \d]\d .*\n[\w-]+: ")


def format_of(name: str) -> str:
    """The reader that a file's name calls for, or UNKNOWN."""
    name = _WRAPPING.sub("", name.lower())
    if name in _CODE_NAMES:
        return "code"
    _, dot, suffix = name.rpartition(".")
    return _BY_SUFFIX.get(suffix, UNKNOWN) if dot else UNKNOWN


def language_suffix(name: str) -> str:
    """The suffix that tells the language of code, and with it how it is read; or else ""."""
    is_code = format_of(name) == "code"
    return _WRAPPING.sub("", name.lower()).rpartition(".")[2] if is_code else ""


def reader_for(data: bytes, name: str) -> str:
    """The reader for a file. Papers, mailboxes and exports often lack their own suffix."""
    if re.match(rb"%PDF-\d", data):
        return "pdf"
    reader = format_of(name)
    if reader in ("office", "word", "sheets") and not data.startswith((_OLE, b"PK")):
        return next((real for real, start in _DISGUISED.items() if start.match(data)), reader)
    if reader == "outlook" and not data.startswith(_OLE):  # translations are also named .msg
        return "text"
    if reader == UNKNOWN:
        return "mail" if _ENVELOPE.match(data, 0, 1000) else "text"
    return reader


def read_plain(reader: str, data: bytes) -> Extracted:
    """Run any plain reader but "code". A file that it cannot read raises UnreadableError."""
    module = import_module(f"{__name__}.{reader}")
    with parsing():
        extracted: Extracted = module.read(data)
    if reader in ("text", "json"):
        extracted = import_module(f"{__name__}.log").recognised(extracted)
    return extracted


def is_icon(data: bytes, name: str) -> bool:
    """Whether a file is an image, and by its size and its path no document."""
    return format_of(name) == "image" and import_module(f"{__name__}.image").is_icon(data, name)
