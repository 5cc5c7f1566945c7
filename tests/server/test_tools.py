"""The tools through a real client over stdio, on the real embedded models."""

import json

import mcp_types as types
import pytest

from periscope.documents import ruler
from tests.clients import call, connect, finish, refusal
from tests.documents import samples
from tests.texts import HANDBOOK, ROOT, paragraphs, prose, write

pytestmark = pytest.mark.anyio
FACT, QUESTION = "The ferry to the island leaves at nine.", "When does the ferry depart?"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("allowed").resolve()
    write(folder / "handbook.md", HANDBOOK.read_text(encoding="utf-8"))
    write(folder / "empty.txt", "")
    write(folder / ".env", "KEY=1")
    write(folder.with_name(folder.name + "-twin") / "a.txt", FACT)
    return folder


@pytest.fixture(scope="module")
async def client(folder, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    flags = "--engine", "embedded", "--cache-dir", cache
    async with connect(folder, *flags) as client:
        yield client


async def test_the_tool_list_is_small_flat_and_read_only(client):
    listed = await client.list_tools()
    text = listed.model_dump_json(by_alias=True, exclude_none=True)
    assert len(listed.tools) == 6 and len(text) < 7500
    assert "$ref" not in text and "anyOf" not in text
    assert all(tool.annotations.read_only_hint for tool in listed.tools)


@pytest.mark.slow
async def test_a_sentence_planted_in_a_novel_comes_first_with_its_line(client, folder):
    novel = ROOT.parent / "shared" / "eval" / "haystacks" / "moby-dick.txt"
    lines = (novel.read_text(encoding="utf-8") if novel.exists() else prose(2500)).split("\n")
    lines.insert(
        3001, fact := "The ship's cook hid the spare key to the pantry inside a tin of mustard."
    )
    write(folder / "novel.txt", "\n".join(lines))
    question = "Where was the extra pantry key concealed?"
    reply = await finish(client, "locate_evidence", paths=["novel.txt"], question=question)
    best = reply["passages"][0]
    assert fact in best["text"] and best["start_line"] <= 3002 <= best["end_line"]
    place = {name: best[name] for name in ("path", "start_char", "end_char")}
    assert (await call(client, "read_passage", **place))["text"] == best["text"]


@pytest.mark.slow
async def test_a_default_reply_is_small_and_its_text_is_complete_by_itself(client):
    arguments = {"paths": ["handbook.md"], "question": "What does a student pay for a night?"}
    await finish(client, "locate_evidence", **arguments)
    result = await client.call_tool("locate_evidence", arguments)
    assert len(result.model_dump_json(by_alias=True, exclude_none=True).encode()) < 8000
    passages = result.structured_content["passages"]
    assert {passage["location"] for passage in passages[:2]} == {"Fees", "Changes for this season"}
    assert all(passage["text"] in result.content[0].text for passage in passages)


@pytest.mark.slow
async def test_a_plain_question_is_answered_with_its_evidence(client):
    question, options = "Which radio channel do boats call in on?", ["16", "12", "9"]
    reply = await finish(
        client, "answer_choice", paths=["handbook.md"], question=question, options=options
    )
    assert reply["answer"] == "12"
    assert sum(reply["probabilities"]) == pytest.approx(1, abs=1e-3)
    assert "channel 12" in reply["passages"][0]["text"]


@pytest.mark.slow
async def test_500_files_are_ranked_within_the_budget(client, folder):
    for n in range(500):
        write(folder / "many" / f"{n}.txt", prose(3, {1: FACT} if n == 321 else {}, seed=n))
    reply = await finish(client, "rank_documents", paths=["many"], query=QUESTION)
    assert len(reply["documents"]) == 10
    assert reply["documents"][0]["path"] == str(folder / "many" / "321.txt")
    assert FACT in reply["documents"][0]["passage"]["text"]
    assert ruler.count(json.dumps(reply)) <= 1800


@pytest.mark.slow
async def test_each_question_gets_a_map_that_is_a_resource(client):
    questions = ["How many puffins nest there?", "Who composed the opera Carmen?"]
    await finish(client, "probe_document", paths=["handbook.md"], questions=questions)
    result = await client.call_tool(
        "probe_document", {"paths": ["handbook.md"], "questions": questions}
    )
    first, second = result.structured_content["maps"]
    assert (first["verdict"], second["verdict"]) == ("found", "absent")
    assert first["peaks"][0]["location"] == "Wildlife" and "puffins" in first["peaks"][0]["text"]
    link = next(part for part in result.content if isinstance(part, types.ResourceLink))
    assert first["map_id"] in str(link.uri)
    assert (await client.read_resource(link.uri)).contents


@pytest.mark.slow
async def test_every_format_and_encoding_gives_the_same_passage(client, folder):
    parts = paragraphs(12)
    (folder / "formats").mkdir()
    for name, path in samples.write_all(folder / "formats", [*parts[:7], FACT, *parts[7:]]).items():
        reply = await finish(client, "locate_evidence", paths=[str(path)], question=QUESTION)
        best = reply["passages"][0]
        assert FACT in " ".join(best["text"].split()), name
        place = {field: best[field] for field in ("path", "start_line", "end_line")}
        assert best["text"] in (await call(client, "read_passage", **place))["text"], name


@pytest.mark.slow
async def test_a_row_comes_with_its_tables_title_and_column_names(client, folder):
    rows = [[f"Deckhand {n}", f"{30_000 + n:,}", "monthly"] for n in range(150)]
    rows[120][0] = "Lighthouse keeper"
    samples.write_docx(folder / "pay.docx", ["Pay in crowns:", [["Post", "Salary", "Paid"], *rows]])
    asked = {"paths": ["pay.docx"], "question": "What is the lighthouse keeper's salary?"}
    result = await client.call_tool("locate_evidence", asked)
    best = result.structured_content["passages"][0]
    assert "Lighthouse keeper | 30,120 | monthly" in best["text"]
    assert best["context"] == "Pay in crowns:\nPost | Salary | Paid"
    assert "under: Pay in crowns:\nunder: Post | Salary | Paid\n```" in result.content[0].text


@pytest.mark.slow
async def test_other_wordings_find_a_row_that_the_question_does_not_name(client, folder):
    rows = "".join(f"| Levy {n} | {n}0 |\n" for n in range(150))
    table = f"| Item | 2026 |\n|---|---|\n{rows}| Purchases of plant and equipment | 913 |\n{rows}"
    write(folder / "accounts.md", f"{prose(40)}\n# Cash flows\n\n{table}")
    asked = {"paths": ["accounts.md"], "question": "How large was capex in 2026?"}
    reply = await finish(client, "locate_evidence", **asked, also=["purchases of equipment"])
    assert "913" in reply["passages"][0]["text"] and "2026" in reply["passages"][0]["context"]


@pytest.mark.slow
async def test_a_cited_section_comes_with_the_clause_that_cites_it(client, folder):
    bodies = dict(enumerate(paragraphs(40), 1))
    bodies[6] = "Deposit. The landlord returns the tenant's deposit as Section 31 provides."
    bodies[31] = "Transfers. Sums are wired within nine working days, free of charge."
    write(folder / "lease.txt", "\n\n".join(f"{n}. {body}" for n, body in bodies.items()))
    asked = {"paths": ["lease.txt"], "question": "How does the tenant get the deposit back?"}
    result = await client.call_tool("locate_evidence", asked)
    first, second, *_ = result.structured_content["passages"]
    assert "Section 31" in first["text"] and "nine working days" in second["text"]
    assert second["via"] == '"Section 31", from passage 1'
    assert f"via {second['via']}" in result.content[0].text


@pytest.mark.slow
async def test_page_437_is_cited_and_pages_without_text_are_named(client, folder):
    pages = paragraphs(600)
    pages[436] += f" {FACT}"
    pages[11] = samples.SCAN
    samples.write_pdf(folder / "bundle.pdf", pages, width=80)
    reply = await finish(client, "locate_evidence", paths=["bundle.pdf"], question=QUESTION)
    assert reply["passages"][0]["page"] == 437
    assert "12" in reply["skipped"][0]["reason"]
    assert "ferry" in (await call(client, "read_passage", path="bundle.pdf", page=437))["text"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"paths": ["missing.txt"]}, "does not exist"),
        ({"paths": ["empty.txt"]}, "empty"),
        ({"paths": []}, "`paths` is empty"),
        ({"paths": [".env"]}, "credentials"),
        ({"paths": ["../allowed0-twin/a.txt"]}, "outside the allowed folders"),
        ({"question": " "}, "question is empty"),
        ({"question": "why " * 2000}, "Shorten"),
        ({"options": ["one"]}, "2 to 25 options"),
        ({"options": ["same", "same"]}, "the same"),
        ({"effort": "most"}, "effort"),
        ({"qestion": "Why?"}, "qestion"),
    ],
)
async def test_bad_input_gets_a_short_error_and_the_server_lives_on(client, changes, message):
    arguments = {"paths": ["handbook.md"], "question": "Why?", "options": ["a", "b"]} | changes
    text = await refusal(client, "answer_choice", **arguments)
    assert message in text and len(text) < 400
    assert "Skerry" in (await call(client, "read_passage", path="handbook.md", end_line=1))["text"]


async def test_a_2025_client_is_served_in_the_folders_that_it_offers(folder):
    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri())])

    async with connect(cwd="/", mode="legacy", list_roots_callback=roots) as client:
        assert "Skerry" in (await call(client, "read_passage", path="handbook.md"))["text"]


@pytest.mark.slow
async def test_neither_the_root_nor_a_home_folder_is_read_by_default(folder):
    for cwd, env in (("/", {}), (folder, {"HOME": str(folder)})):
        async with connect(cwd=cwd, env=env) as client:
            text = await refusal(client, "read_passage", path=str(folder / "handbook.md"))
        assert "periscope serve FOLDER" in text


@pytest.mark.slow
async def test_a_table_of_contracts_quotes_the_clause_of_each_that_has_it(client, folder):
    clauses = {
        "supply.txt": "The Supplier shall maintain liability insurance that names the Buyer.",
        "lease.txt": "This Agreement is governed by the laws of the State of Oregon.",
    }
    for seed, (name, clause) in enumerate(clauses.items()):
        write(folder / "contracts" / name, prose(30, {11: clause}, seed))
    questions = ["Must a party carry insurance?", "Which state's law governs the agreement?"]
    asked = {"paths": ["contracts"], "questions": questions, "by_file": True, "effort": "auto"}
    reply = await finish(client, "probe_document", **asked)
    for found, (name, clause) in zip(reply["maps"], clauses.items(), strict=True):
        [cell] = (cell for cell in found["files"] if cell["verdict"] == "found")
        assert cell["path"].endswith(name) and clause in cell["passage"]["text"]
        assert found["totals"]["found"] == 1 and clause in found["peaks"][0]["text"]


async def test_matches_come_in_pages_that_hold_each_line_once(client, folder):
    for n in range(30):
        write(folder / "herons" / f"{n:02}.txt", f"heron {n}\nno bird\nheron {n} again\n")
    asked, places, files = {"paths": ["herons"], "pattern": "HERON"}, [], set()
    while len(places) < 60:
        reply = await call(client, "find_text", **asked, offset=len(places))
        assert (reply["total"], reply["total_files"]) == (60, 30)
        assert ruler.count(json.dumps(reply)) <= 1800
        places += [(match["path"], match["start_line"]) for match in reply["matches"]]
        files.update(file["path"] for file in reply["files"])
        assert (f"offset={len(places)}." in reply.get("note", "")) == (len(places) < 60)
    assert places == [(path, line) for path in sorted(files) for line in (1, 3)]
    assert "missing )" in await refusal(client, "find_text", paths=["."], pattern="(", regex=True)
