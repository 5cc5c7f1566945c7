"""The second place shares no word with the question, so only a reference can lead to it."""

import pytest

from periscope import Text
from tests.fakes import FakeCrossEncoder, FakeEngine, with_engine
from tests.texts import paragraphs, write

pytestmark = pytest.mark.parametrize("engine", [FakeCrossEncoder, FakeEngine])


def followed(engine, paths, question):
    with with_engine(engine()) as periscope:
        passages = periscope.locate_evidence(paths, question).passages
    return {passage.via: passage.text for passage in passages if passage.via}


def contract(**own):
    bodies = (own.get(f"c{n}", body) for n, body in enumerate(paragraphs(60), 1))
    return Text("\n\n".join(f"{n}. {body}" for n, body in enumerate(bodies, 1)))


def test_a_cited_clause_follows(engine):
    text = contract(c7="The deposit is refunded as Section 41 provides.", c41="Wire it in 9 days.")
    found = followed(engine, text, "How is the deposit refunded?")
    assert "9 days" in found['"Section 41", from passage 1']


def test_a_defined_term_follows(engine):
    text = contract(c2='"Home Waters" means Fiji.', c30="Fishing is allowed in the Home Waters.")
    assert (
        "Fiji"
        in followed(engine, text, "Where is fishing allowed?")['"Home Waters", from passage 1']
    )


def test_a_term_is_not_taken_from_another_contract(engine):
    ours, theirs = (
        contract(c30="Fishing is allowed in the Home Waters."),
        '"Home Waters" means Peru.',
    )
    assert followed(engine, [ours, Text(theirs, "theirs")], "Where is fishing allowed?") == {}


def test_a_person_follows_into_another_file_unless_the_question_names_them(engine, tmp_path):
    write(tmp_path / "all/a.md", "# Salt Road\n\nSalt Road is a film directed by Ines Varga.\n")
    write(tmp_path / "all/b.md", "# Ines Varga\n\nShe comes from Szeged.\n")
    for n, body in enumerate(paragraphs(40)):
        write(tmp_path / f"all/{n}.md", f"# Note {n}\n\n{body}\n")
    found = followed(engine, tmp_path / "all", "Who directed the film Salt Road?")
    assert "Szeged" in found['"Ines Varga", from passage 1']
    assert (
        followed(engine, tmp_path / "all", "Was the film Salt Road directed by Ines Varga?") == {}
    )


def test_a_called_function_follows(engine, tmp_path):
    write(
        tmp_path / "all/a.py",
        "def store(user):\n    # Save the password.\n    put(salt_mix(user))\n",
    )
    body = "".join(f"    key = scrypt(key, {n})\n" for n in range(20))
    write(tmp_path / "all/b.py", f"def salt_mix(key):\n{body}")
    for n in range(40):
        write(tmp_path / f"all/m{n}.py", f"def step{n}(x):\n    return x + {n}\n")
    found = followed(engine, tmp_path / "all", "How do we save the password?")
    assert "scrypt" in found['"salt_mix", from passage 1']


def test_a_section_of_another_text_is_not_followed(engine):
    text = contract(c7="The deposit is refunded as Section 41 of the Housing Act provides.")
    assert followed(engine, text, "How is the deposit refunded?") == {}


def test_an_exhibit_that_counts_anew_does_not_take_a_citation(engine):
    body = contract(c7="The deposit is refunded as Section 41 provides.", c41="Wire it in 9 days.")
    text = Text(f"{body.text}\n\nEXHIBIT A\n\n{contract(c41='A deposit of sand.').text}")
    found = followed(engine, text, "How is the deposit refunded?")
    assert "9 days" in found['"Section 41", from passage 1']
