"""What `auto` keeps and saves with a strong judge, simulated: the gold labels, plus noise."""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

import anyio
import numpy as np

from bench import cases, planted
from bench.__main__ import summary
from bench.marks import Row, marks
from bench.run import ask
from periscope import AsyncPeriscope
from periscope.documents import ruler
from periscope.documents.chunking import sentences
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Card, Probe, Question, Report
from periscope.results import Effort

_MARGIN = 4  # log-odds: above zero for a span with evidence, and below for one without
_PROMPT_TOKENS = 60
_EFFORTS: tuple[Effort, ...] = "auto", "full", "paper"


@dataclass(eq=False)
class Oracle:
    """A language model that knows each question's evidence, give or take Gaussian `noise`."""

    evidence: dict[str, list[str]]
    noise: float
    identity: str

    async def start(self, report: Report) -> Card:
        """It is planned for at the speed of a 4B model on a large GPU."""
        return Card("oracle", self.identity, 32_768, 16, "simulated", tokens_per_second=10_000)

    async def probe(self, span: str, questions: Sequence[Question]) -> list[Probe]:
        """The same span and question always get the same noise."""
        probes = []
        for question in questions:
            holds = any(sentence in span for sentence in self.evidence[question.text])
            chance = random.Random(question.text + span)
            odds = chance.gauss(_MARGIN if holds else -_MARGIN, self.noise)
            yes, no = -np.logaddexp(0, [-odds, odds])
            probes.append(Probe((float(yes), float(no)), ruler.count(span) + _PROMPT_TOKENS))
        return probes

    async def aclose(self) -> None:
        """Nothing was started."""


def as_book(chosen: Sequence[cases.Case], folder: Path) -> list[cases.Case]:
    """The cases, asked of all their documents joined into one."""
    book, lines_before = "", {}
    for path in sorted({case.path for case in chosen}):
        lines_before[path] = book.count("\n")
        book += path.read_text(encoding="utf-8") + "\n\n"
    doc = planted.write_document(folder, "book.txt", book)

    def moved(case: cases.Case) -> dict[str, object]:
        by, ends = lines_before[case.path], ("start_line", "end_line")
        gold = [{"path": doc} | {end: place[end] + by for end in ends} for place in case.gold]
        return case.fields | {"doc": doc, "gold": gold}

    return cases.load(planted.write_cases(folder, map(moved, chosen)))


async def compare(
    book: Sequence[cases.Case], noise: float, cache_dir: str
) -> dict[Effort, list[Row]]:
    """Each effort's rows. Only embeddings are shared: every effort pays for all of its probes."""
    text = book[0].path.read_text(encoding="utf-8")
    lines, evidence = text.split("\n"), defaultdict[str, list[str]](list)
    for case in book:
        for place in case.gold:
            part = "\n".join(lines[place["start_line"] - 1 : place["end_line"]])
            own = (part[start:end].strip() for start, end in sentences(part))
            evidence[case.question] += [one for one in own if text.count(one) == 1]
    rows = defaultdict(list)
    for effort in _EFFORTS:
        lineup = Lineup(Oracle(evidence, noise, identity=effort))
        async with AsyncPeriscope(lineup=lineup, cache_dir=cache_dir) as periscope:
            for case in book:
                result = await ask(periscope, case, effort)
                rows[effort].append(marks(case, result, inf) | {"tokens": result.cost.model_tokens})
    return rows


def main() -> None:
    """Print a line for each effort."""
    parser = argparse.ArgumentParser(prog="python -m bench.simulated", description=__doc__)
    parser.add_argument("set", type=Path, help="a locate set of single files, labelled by lines")
    parser.add_argument("--noise", type=float, default=2, help="in log-odds; default: %(default)s")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        book = [case for case in as_book(cases.load(options.set), Path(work)) if case.held_out]
        for effort, rows in anyio.run(compare, book, options.noise, work).items():
            print(f"{effort:<6}n {len(rows)}  {summary([rows])}")


if __name__ == "__main__":
    main()
