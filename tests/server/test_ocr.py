"""Real OCR and the real models, through a real client."""

import io
import json
import tarfile

import pytest
from PIL import Image

from periscope import InputError, Periscope
from periscope.documents import recognition
from tests.clients import call, connect, finish, refusal
from tests.documents import makers, samples
from tests.texts import ROOT, paragraphs

pytestmark = pytest.mark.anyio

FACTS = {
    "The spare key is kept under the blue flowerpot.": "Where is the spare key kept?",
    "The night ferry leaves at a quarter past eleven.": "When does the night ferry leave?",
    "The deposit for the marquee is 300 crowns.": "What is the deposit for the marquee?",
}
ANSWER, QUESTION = next(iter(FACTS.items()))


@pytest.mark.parametrize("ocr", [False, True], ids=["without OCR", "with OCR"])
@pytest.mark.slow
async def test_every_awkward_file_is_read_as_shown_or_named_as_unread(tmp_path, monkeypatch, ocr):
    if ocr:
        makers.use_ocr(monkeypatch)
    with tarfile.open(ROOT / "tests/documents/awkward.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    lines = (tmp_path / "awkward/cases.jsonl").read_text("utf-8").splitlines()
    failed = []
    async with connect(tmp_path / "awkward") as client:
        for case in map(json.loads, lines):
            asked = {"paths": [case["file"]], "question": case["question"], "top_k": 3}
            result = await client.call_tool("locate_evidence", asked | {"wait_seconds": 300})
            reply = result.structured_content or {"passages": [], "verdict": ""}
            texts = [passage["text"] for passage in reply["passages"]]
            is_named = (
                case.get("or_skipped") and not ocr and "PERISCOPE_OCR" in result.content[0].text
            )
            is_read = is_named or any(case["expect"] in text for text in texts)
            is_wrong = any(case.get("reject", "\0") in text for text in texts)
            if not is_read or is_wrong or reply["verdict"] == "absent":
                failed.append((case["file"], result.content[0].text))
    assert (len(lines), failed) == (33, [])


@pytest.mark.slow
async def test_a_scan_is_read_with_progress_and_each_page_only_once(tmp_path, monkeypatch):
    makers.use_ocr(monkeypatch)
    pages = [f"{filler}\n\n{fact}" for filler, fact in zip(paragraphs(3), FACTS, strict=True)]
    makers.scanned(samples.write_pdf(tmp_path / "a.pdf", pages, width=90), turn=1.2)
    asked = {"paths": ["scan.pdf"], "question": QUESTION, "wait_seconds": 0.3}
    async with connect(tmp_path) as client:  # which ends in the middle of the work
        while (
            "picture 3 of 3"
            not in (reply := await call(client, "locate_evidence", **asked))["note"]
        ):
            assert reply["status"] == "partial"
        assert reply["seconds_left"] > 0
    stages = []

    def recognise(self, picture, *rest, real=recognition.Recognition._recognise):
        stages.append(picture.page)
        return real(self, picture, *rest)

    monkeypatch.setattr(recognition.Recognition, "_recognise", recognise)
    for page, (fact, question) in enumerate(FACTS.items(), 1):
        with Periscope() as periscope:
            best = periscope.locate_evidence(tmp_path / "scan.pdf", question).passages[0]
        assert (best.page, best.ocr) == (page, True) and fact in best.text
    assert stages in ([3], [])


@pytest.mark.parametrize("turn", [90, 180, 270])
@pytest.mark.slow
async def test_a_table_in_a_scan_keeps_its_columns_any_way_up(tmp_path, monkeypatch, turn):
    makers.use_ocr(monkeypatch)
    rows = [
        ["Details", "Paid out", "Paid in"],
        ["Seed order", "170.00", ""],
        ["Hall refund", "", "85.00"],
    ]
    html = "<table width=80%>" + "".join("<tr><td>" + "<td>".join(row) for row in rows)
    makers.scanned(makers.printed(tmp_path, html), turn)
    async with connect(tmp_path) as client:
        reply = await finish(client, "read_passage", path="scan.pdf", page=1)
    assert reply["text"].strip() == "\n".join(" | ".join(row).strip(" |") for row in rows)


@pytest.mark.slow
async def test_images_are_read_and_those_without_text_hide_nothing(tmp_path, monkeypatch):
    makers.use_ocr(monkeypatch)
    first, second = (
        Image.open(io.BytesIO(makers.picture(text))) for text in ("Cover sheet", ANSWER)
    )
    first.save(tmp_path / "fax.tif", save_all=True, append_images=[second])
    samples.write_tree(tmp_path, {"sky.jpg": makers.picture("", kind="JPEG")})
    async with connect(tmp_path) as client:
        reply = await finish(client, "locate_evidence", paths=["."], question=QUESTION)
    best = reply["passages"][0]
    assert (best["text"], best["page"], best["ocr"]) == (ANSWER, 2, True)
    assert reply["skipped"][0]["reason"] == "an image with no text"


@pytest.mark.parametrize(
    "words",
    [
        "Паром отходит от причала на рассвете каждый день.",
        "تغلق المكتبة خلال الإجازة في الساعة الثالثة",
    ],
    ids=["Russian", "Arabic"],
)
@pytest.mark.slow
async def test_a_script_that_ocr_does_not_know_is_named_not_guessed(tmp_path, monkeypatch, words):
    makers.use_ocr(monkeypatch)
    makers.scanned(makers.printed(tmp_path, f"<p>{words}" * 6))
    async with connect(tmp_path) as client:
        assert "OCR could not read" in await refusal(client, "read_passage", path="scan.pdf")


def test_without_the_extra_a_scan_names_its_pages_and_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PERISCOPE_OCR", "auto")
    monkeypatch.setattr(recognition, "find_spec", lambda _: None)
    scan = samples.write_pdf(tmp_path / "a.pdf", [samples.SCAN] * 2)
    with Periscope() as periscope, pytest.raises(InputError, match=r"pages 1-2 .* '\.\[ocr\]'"):
        periscope.read_passage(scan)


@pytest.mark.slow
def test_a_screenshot_with_words_close_together_is_read(monkeypatch):
    makers.use_ocr(monkeypatch)
    with Periscope() as periscope:
        assert "handbook" in periscope.read_passage(ROOT / "docs" / "map.png").passage.text
