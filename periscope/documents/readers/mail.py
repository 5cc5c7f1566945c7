"""Mail, mailboxes and saved web pages, with their attachments."""

import mimetypes
import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import MIMEPart
from typing import cast

from periscope.documents.blocks import Attachment, Block, Gap, Paragraph, Place
from periscope.documents.readers import html, image, text

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_ENVELOPE = re.compile(rb"^From \S* .{0,80}\d\d:\d\d.{0,80}\n(?=[!-9;-~]+:)", re.M)
_QUOTED_FROM = re.compile(rb"^>(>*+From )", re.M)
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MEANT = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "euc-kr": "cp949", "shift_jis": "cp932"}
_MACHINERY = re.compile(r"signature$|/css$|font|javascript")


def read(data: bytes) -> Iterator[Block]:
    """A section for each message."""
    sources = [data.removeprefix(b"\xef\xbb\xbf").lstrip()]
    if _ENVELOPE.match(sources[0]):
        sources = [_QUOTED_FROM.sub(rb"\1", each) for each in _ENVELOPE.split(sources[0])[1:]]
    for number, source in enumerate(sources, 1):
        message = message_from_bytes(source, policy=policy.default)
        yield from opening(number, {name: str(message.get(name, "")) for name in _HEADERS})
        yield from _content(message, number)


def opening(number: int, headers: Mapping[str, str]) -> Iterator[Block]:
    """What a message is cited by, and its headers."""
    subject = headers["Subject"]
    yield Place(location=f"message {number}: {subject}" if subject else f"message {number}")
    yield Paragraph("\n".join(f"{name}: {value}" for name, value in headers.items() if value))


def _content(part: MIMEPart, number: int) -> Iterator[Block]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind in _ENCRYPTED:
        yield Gap("encrypted content", "message", number)
    elif kind == "message/rfc822":
        source = bytes(part.get_content())
        if part.get("Content-Transfer-Encoding", "").lower() == "base64":  # which is not allowed
            source = b64decode(source)
        yield Attachment(f"{(name or 'message').removesuffix('.eml')}.eml", source)
    elif kind == "multipart/alternative":
        # The last form that says something is the one shown. An invitation comes beside it.
        forms = [(f.get_content_subtype(), list(_content(f, number))) for f in part.iter_parts()]
        said = [found for kind, found in forms if kind != "calendar" and any(map(_says, found))]
        yield from said[-1] if said else ()
        yield from (block for kind, found in forms if kind == "calendar" for block in found)
    elif kind == "message/delivery-status":
        yield from (Paragraph(str(fields)) for fields in part.get_payload())
    elif part.is_multipart():
        for inner in cast(list[MIMEPart], part.get_payload()):
            yield from _content(inner, number)
    elif not _MACHINERY.search(kind):
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        if kind in ("text/plain", "text/html") and not (name or part.is_attachment()):
            yield from _body(part, data, number)
        elif kind.startswith("image/") and not part.is_attachment():
            yield from image.figure(data, "message", number)
        else:
            yield Attachment(name or f"unnamed{mimetypes.guess_extension(kind) or ''}", data)


def _says(block: Block) -> bool:
    if block == html.HIDDEN_TEXT:
        return False
    return not isinstance(block, Paragraph) or bool(block.text.strip())


def _body(part: MIMEPart, data: bytes, number: int) -> Iterator[Block]:
    charset, body = part.get_content_charset(""), None
    if charset not in ("", "us-ascii"):
        with suppress(LookupError):
            body = data.decode(_MEANT.get(charset, charset), "replace")
    if body is None:  # the label is missing or unknown, or only a mailer's default
        plain = text.read(data)
        body = plain.text
        yield from (Gap(f"message {number}: {gap}") for gap in plain.gaps)
    elif "\ufffd" in body:
        yield Gap(f"bytes that are not {charset}, which show as \ufffd", "message", number)
    yield from html.blocks(body) if part.get_content_subtype() == "html" else [Paragraph(body)]
