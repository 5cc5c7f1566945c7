"""Results to draw pages of: real searches of generated texts, by a model that goes by words."""

from dataclasses import replace
from zlib import crc32

import numpy as np

from tests.fakes import FakeEngine, by_words, with_engine
from tests.texts import paragraphs, prose, write

INSURED, FERRY, COMET = "Is the vault insured?", "Where does the ferry dock?", "Which comet fell?"
VAULT = "The vault is insured against fire and flood."
QUAY = "The ferry will dock at the north quay."


def probe(paths, *questions, **options):
    with with_engine(FakeEngine(by_words)) as periscope:
        return periscope.probe_document(paths, questions, **options)


def changed(result, *changes):
    """With some fields of each map replaced."""
    maps = zip(result.maps, changes, strict=True)
    return replace(result, maps=tuple(replace(found, **fields) for found, fields in maps))


def mottled(result):
    """With scores that differ from one chunk to the next, and the last fifth unread."""
    [found] = result.maps
    scores = np.array([crc32(b"%d" % n) % 2000 / 100 - 12 for n in range(found.chunks)])
    scores[found.chunks * 4 // 5 :] = np.nan
    return changed(result, {"cells": replace(found.cells, scores=scores)})


def contract(folder):
    clauses = [f"{n // 6 + 1}.{n % 6 + 1} {text}" for n, text in enumerate(paragraphs(60))]
    for number, sum_ in ((7, "ten"), (8, "twenty"), (41, "ninety")):
        clauses[number] += f" The vault is insured for {sum_} thousand pounds."
    return write(folder / "contract.txt", "\n\n".join(clauses))


def novel(folder):
    """Some of its evidence is close enough together to fall in one cell."""
    places = 3, 700, 703, 706, 1500, 2999
    facts = {n: f"In year {n} the vault was insured." for n in places}
    return write(folder / "novel.txt", prose(3000, facts))


def repository(folder):
    for number in range(14):
        functions = [
            f'def step_{number}_{n}(load):\n    """{text[:60]}"""\n    if load:\n'
            f'        return "{text[:150]}"\n    return {n}\n'
            for n, text in enumerate(paragraphs(10 + 6 * number, number))
        ]
        if number in (4, 11, 12):
            functions[7] += f"    # The vault is insured from step {number}.\n"
        write(folder / "src" / f"part{number % 3}" / f"steps{number}.py", "\n\n".join(functions))
    return folder / "src"
