"""What is not worth reading, and what cannot be read, as far as names tell."""

import re
from collections.abc import Collection

from periscope.errors import UnreadableError

BINARY = "a binary file"
EMPTY = "empty"
MINIFIED = "a minified bundle; name it to read it"
ICON = "a logo or icon"
NO_TEXT = "an image with no text"
IMAGE = "an image in a format that OCR does not take; save it as PNG"
ARCHIVE = "an archive; unpack it first"
UNSUPPORTED = "an unsupported format; export it as PDF or text"
MAY_HOLD_TEXT = frozenset({IMAGE, ARCHIVE, UNSUPPORTED, MINIFIED})
NO_WORDS = frozenset({BINARY, EMPTY, NO_TEXT})

_SUFFIXES = {
    BINARY: "pyc pyo pyd so dylib dll exe o a lib rlib class jar war whl egg wasm node pdb bin "
    "npy npz pt ckpt safetensors gguf onnx pkl pickle h5 ttf otf woff woff2 eot ico icns mo swp "
    "ds_store mp3 wav flac ogg m4a aac mp4 mov mkv avi webm",
    IMAGE: "heic heif avif psd emf wmf",
    ARCHIVE: "zip tar tgz tbz2 txz 7z rar zst iso dmg deb rpm",
    UNSUPPORTED: "pages numbers pst ost one mobi azw azw3 djvu xps wpd vsd vsdx chm "
    "sqlite sqlite3 mdb accdb parquet feather avro",
}
_BY_SUFFIX = {suffix: reason for reason, text in _SUFFIXES.items() for suffix in text.split()}
_BUNDLES = (".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map", ".ts.map")
_SCRIPTS = (".js", ".mjs", ".cjs", ".css")
_MINIFIED_LINE = 500  # mean characters a line; written code stays under 100, bundles pass 1,000
_MINIFIED_SAMPLE = 50_000
_ICON = re.compile(
    r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:logo|(?:fav|app)?icon(?:set)?|badge|avatar|sprite|emoji|splash|mipmap|mstile"
    r"|android-chrome|ic_launcher)s?(?![a-z])"
)

_DEPENDENCIES = "a dependency folder"
_FOLDERS = {
    "a version-control folder": ".git .hg .svn .bzr .jj",
    _DEPENDENCIES: "node_modules bower_components site-packages dist-packages __pypackages__ "
    ".venv .tox .nox .eggs .yarn .pnpm-store .gradle .terraform",
    "a cache folder": "__pycache__ __MACOSX .mypy_cache .pytest_cache .ruff_cache .hypothesis "
    ".ipynb_checkpoints .next .nuxt",
}
_BY_FOLDER = {name: reason for reason, text in _FOLDERS.items() for name in text.split()}
# "venv", "target" and "vendor" are also names for real content, so these go by what they hold.
_MARKERS = {
    "pyvenv.cfg": "a virtual environment",
    "conda-meta": "a virtual environment",
    "CACHEDIR.TAG": "a cache folder",
}
_VENDOR_MARKERS = ("modules.txt", "autoload.php", "bundle", "github.com")


class LeftOutError(UnreadableError):
    """A file is not read, by design: it hides no text that a question could be about."""


def file_reason(name: str) -> str:
    """Why a file of this name is not opened, or an empty string."""
    name = name.lower()
    if name.endswith(_BUNDLES):
        return MINIFIED
    if name.endswith((".tar.gz", ".tar.bz2", ".tar.xz")):
        return ARCHIVE
    if name.startswith(("~$", "._")):  # Office's locks and macOS's attributes borrow a file's name
        return BINARY
    _, dot, suffix = name.rpartition(".")
    return _BY_SUFFIX.get(suffix, "") if dot else ""


def is_icon(name: str) -> bool:
    """Whether an image is called a logo or the like, or lies in a folder that is."""
    return _ICON.search(name) is not None


def media_reason(media_type: str) -> str:
    """Why content of this type, such as "image/png" or "application/x-tar", cannot be read."""
    kind, _, subtype = media_type.partition("/")
    if kind == "image":
        return IMAGE
    return _BY_SUFFIX.get(subtype.removeprefix("x-").removesuffix("-compressed"), BINARY)


def folder_reason(name: str) -> str:
    """Why a folder of this name is not entered, or an empty string."""
    return _BY_FOLDER.get(name, "")


def marked_reason(name: str, children: Collection[str]) -> str:
    """Why a folder that holds these names is left out, or an empty string."""
    if name == "vendor" and any(marker in children for marker in _VENDOR_MARKERS):
        return _DEPENDENCIES
    return next((reason for marker, reason in _MARKERS.items() if marker in children), "")


def is_minified(name: str, text: str) -> bool:
    """Whether a script or style sheet is a bundle, though its name does not say so."""
    if not name.endswith(_SCRIPTS):
        return False
    lines = text.count("\n", 0, _MINIFIED_SAMPLE) + 1
    return min(len(text), _MINIFIED_SAMPLE) > _MINIFIED_LINE * max(lines, 2)
