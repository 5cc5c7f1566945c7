"""Rich Text. What anydoc would drop or flatten is first rewritten as RTF that it reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from periscope.documents.blocks import Block
from periscope.documents.readers import office
from periscope.documents.readers.marks import RAISED, Style, in_font, marked

_TOKEN = re.compile(
    r"\\(?P<word>[a-z]++)(?P<number>-?\d+)? ?|(?P<text>(?:\\'[0-9a-fA-F]{2}|[^\\{}])++)|\\.|[{}]",
    re.S,
)
_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d* ?|\{[^{}]*\})*+ *+(Symbol|Wingdings[ 23]*) *[;{]")
_WORD_ART = re.compile(r"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv ((?:[^{}\\]|\\.)*+)\}\s*\}")
_SCRIPTS = {"super": 1, "sub": -1, "nosupersub": 0}
_ASIDES = frozenset(
    "annotation shptxt header headerf headerl headerr footer footerf footerl footerr".split()
)
_DATA = frozenset("fonttbl stylesheet listtable listtext pntext pict objdata fldinst".split())


class _State(NamedTuple):
    opened: int = 0
    aside: str = ""
    is_data: bool = False
    script: int = 0
    font: str = ""
    hidden: bool = False


def read(data: bytes) -> Iterator[Block]:
    """The body, then its comments, text boxes, watermarks, page headers and footers."""
    source = _WORD_ART.sub(r"{\\shptxt \1}", data.decode("latin-1"))
    fonts = dict(_FONT.findall(source))
    stack, body, asides = [_State()], list[str](), list[str]()
    for token in _TOKEN.finditer(source):
        word, state, piece = token["word"], stack[-1], token[0]
        if piece == "{":
            stack.append(state._replace(opened=len(body), aside=""))
        elif piece == "}" and len(stack) > 1:
            if stack.pop().aside:
                lead = "Comment: " if state.aside == "annotation" else ""
                asides.append(f"{{\\par\\pard {lead}{''.join(body[state.opened + 1 :])}}}")
                del body[state.opened + 1 :]
        elif word in _ASIDES:
            stack[-1] = state._replace(aside=word)
            del body[state.opened + 1 :]
            continue
        elif word in _DATA:
            stack[-1] = state._replace(is_data=True)
        elif word == "plain":
            stack[-1] = state._replace(script=0, font="", hidden=False)
        elif word in _SCRIPTS:
            stack[-1] = state._replace(script=_SCRIPTS[word])
        elif word == "up":
            stack[-1] = state._replace(script=int(int(token["number"] or RAISED) >= RAISED))
        elif word == "f":
            stack[-1] = state._replace(font=fonts.get(token["number"], ""))
        elif word == "v":
            stack[-1] = state._replace(hidden=token["number"] != "0")
        elif state.hidden and not state.is_data and (token["text"] or word == "u"):
            continue
        elif word == "deleted":
            piece = piece.replace(word, "strike")
        elif token["text"] and (state.script or state.font) and not state.is_data:
            piece = _styled(piece, state, follows_unicode=bool(re.match(r"\\u-?\d", body[-1])))
        body.append(piece)
    whole = "".join(body).rstrip("\0\r\n ").removesuffix("}") + "".join(dict.fromkeys(asides))
    return office.read(f"{whole}\\par}}".encode("latin-1"))


def _styled(piece: str, state: _State, *, follows_unicode: bool) -> str:
    text = re.sub(r"\\'(..)|[\r\n]", lambda code: chr(int(code[1], 16)) if code[1] else "", piece)
    if follows_unicode and text:  # the first character only stands in for the one before
        return "?" + _styled(text[1:], state, follows_unicode=False)
    if not (state.font or text.isascii()):
        return f"^{piece}" if state.script > 0 else piece
    shown = marked(in_font(text, state.font), Style(state.script))
    escaped = "".join(f"\\u{(ord(c) ^ 0x8000) - 0x8000} " for c in shown)
    return f"{{\\uc0 {escaped}}}"
