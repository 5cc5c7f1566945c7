"""Make files with the programs that people make them with."""

import io
import os
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.programs import need, only_if_slow

_PROFILE = (
    Path(tempfile.gettempdir()) / f"periscope-libreoffice-{os.environ.get('PYTEST_XDIST_WORKER')}"
)


def saved_as(path: Path, kind: str) -> Path:
    """A copy that LibreOffice saves, such as "pdf"."""
    folder = path.parent / "saved"
    options = ["--infilter=HTML (StarWriter)"] if path.suffix == ".html" else []
    profile = f"-env:UserInstallation={_PROFILE.as_uri()}"
    command = [need("soffice"), profile, "--headless", *options, "--convert-to", kind]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True)
    return folder / f"{path.stem}.{kind.partition(':')[0]}"


def printed(folder: Path, html: str) -> Path:
    """A page as Chromium prints it."""
    (folder / "page.html").write_text(f"<!doctype html><meta charset=utf-8>{html}", "utf-8")
    flags = "headless disable-gpu disable-background-networking no-pdf-header-footer no-first-run"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [need("chromium"), *(f"--{flag}" for flag in flags.split())]
        command += [f"--user-data-dir={profile}", f"--print-to-pdf={folder / 'page.pdf'}"]
        subprocess.run([*command, folder / "page.html"], check=True, capture_output=True)
    return folder / "page.pdf"


def scanned(pdf: Path, turn: float = 0) -> Path:
    """Each page as a grey picture at 200 dpi, turned by some degrees."""
    document = pdfium.PdfDocument(pdf)
    pages = [page.render(200 / 72, grayscale=True).to_pil().copy() for page in document]
    document.close()
    first, *rest = (p.rotate(turn, Image.BICUBIC, expand=True, fillcolor=255) for p in pages)
    first.save(scan := pdf.with_name("scan.pdf"), save_all=True, append_images=rest, resolution=200)
    return scan


def picture(text: str, size=(900, 400), kind="PNG") -> bytes:
    """Black words on white."""
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text((20, 20), text, 0, ImageFont.load_default(32))
    image.save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def use_ocr(monkeypatch):
    """Turn it on. Without the extra the test is skipped, or fails if REQUIRE_PROGRAMS names it."""
    only_if_slow("OCR")
    if not find_spec("rapidocr"):
        is_required = "ocr" in os.environ.get("REQUIRE_PROGRAMS", "").split()
        (pytest.fail if is_required else pytest.skip)("the `ocr` extra is not installed")
    monkeypatch.setenv("PERISCOPE_OCR", "auto")
