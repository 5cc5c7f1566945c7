"""One module for each format, with a `read` from bytes to `Extracted`. Imported on first use."""

import re
from importlib import import_module

from periscope.documents.extracted import Extracted
from periscope.documents.readers.compressed import check_pdf, check_zip
from periscope.documents.readers.faults import parsing
from periscope.settings import Settings

VERSION = 1
"""Part of the key of converted text: raise it whenever a reader's output changes."""

UNKNOWN = "unknown"
_SUFFIXES = {
    "text": "txt text log out csv tsv rst adoc org tex srt vtt eml",
    "markdown": "md markdown mdx rmd qmd",
    "code": "py pyi pyx js jsx mjs cjs ts tsx vue svelte java kt kts scala groovy gradle c h cc "
    "cpp cxx hh hpp cu m mm cs fs go rs swift dart zig rb php pl pm lua r jl ex exs erl hs ml clj "
    "el lisp sh bash zsh fish ps1 bat sql proto graphql tf nix cmake mk css scss less sol v sv vhd "
    "asm s f f90 yaml yml toml ini cfg xml",
    "json": "json jsonl ndjson jsonc geojson har",
    "notebook": "ipynb",
    "html": "html htm xhtml",
    "pdf": "pdf",
    "word": "docx docm dotx",
    "office": "doc odt rtf epub ppt pps odp",
    "slides": "pptx pptm ppsx ppsm potx",
    "sheets": "xlsx xlsm xlsb xltx xls ods",
}
_BY_SUFFIX = {suffix: reader for reader, text in _SUFFIXES.items() for suffix in text.split()}
_CODE_NAMES = ("makefile", "dockerfile", "gemfile", "rakefile", "cmakelists.txt")
_WRAPPING = re.compile(r"(?:\.\d+)?(?:\.(?:gz|bz2|xz))?$")  # as in "app.log.2.gz"

PLAIN = frozenset({"text", "markdown", "code", "json"})
"""Readers that keep the file's own line numbers."""
CONVERTED = frozenset(_SUFFIXES) - PLAIN
_ZIPPED = frozenset({"word", "office", "slides", "sheets"})


def format_of(name: str) -> str:
    """The reader that a file's name calls for, or UNKNOWN."""
    name = _WRAPPING.sub("", name.lower())
    if name in _CODE_NAMES:
        return "code"
    _, dot, suffix = name.rpartition(".")
    return _BY_SUFFIX.get(suffix, UNKNOWN) if dot else UNKNOWN


def reader_for(data: bytes, name: str) -> str:
    """The reader for a file. Downloaded papers often have no suffix, so PDF goes by content."""
    if re.match(rb"%PDF-\d", data):
        return "pdf"
    reader = format_of(name)
    return "text" if reader == UNKNOWN else reader


def read(reader: str, data: bytes, settings: Settings) -> Extracted:
    """Run a reader. A file that it cannot read raises UnreadableError."""
    module = import_module(f"{__name__}.{reader}")
    with parsing():
        if reader in _ZIPPED:
            check_zip(data, settings)
        elif reader == "pdf":
            check_pdf(data, settings)
        extracted: Extracted = module.read(data)
    return extracted
