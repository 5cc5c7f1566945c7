"""The sets of unseen prose, with stand-ins for the outside texts."""

from bench import cases, unseen_prose


def test_questions_with_no_answer_are_a_set_apart_and_all_are_held_out(tmp_path):
    texts = {name: f"The text of {name}" for name in unseen_prose.SOURCES}
    sets = {f.name: cases.load(f, "held-out") for f in unseen_prose.write_sets(texts, tmp_path)}
    assert {name: len(found) for name, found in sets.items()} == {
        "unseen_book": 30,
        "unseen_terms": 30,
        "unseen_manuals": 30,
        "unseen_meetings": 30,
        "not_unseen": 40,
    }
    for name, found in sets.items():
        for case in found:
            assert case.path.read_text(encoding="utf-8") == texts[case.path.name]
            assert bool(case.gold) == (name != "not_unseen")
            assert all(0 < place["start_line"] <= place["end_line"] for place in case.gold)
