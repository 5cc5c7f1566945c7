"""Rank some texts, find the passage in the best one, and decide a question on it."""

from pathlib import Path

from periscope import Periscope, Text

handbook = Path(__file__).with_name("handbook.md")
texts = [
    Text("Knead the dough for ten minutes, then let it rise for an hour.", "recipe"),
    Text("The committee met on Monday and approved the new parking rules.", "minutes"),
]

with Periscope() as periscope:
    ranking = periscope.rank_documents([handbook, *texts], "seabirds nesting on an island")
    best = ranking.documents[0].path
    print(Path(best).name)

    evidence = periscope.locate_evidence(best, "How many puffins nest there?")
    print(evidence.verdict, evidence.passages[0].location, evidence.passages[0].start_line)

    choice = periscope.answer_choice(
        best, "Where is the defibrillator?", ["the boathouse", "the dining room", "the porch"]
    )
    print(choice.answer)
