"""Large inputs, made from seeds and novels, each with facts to find."""

import random
from pathlib import Path

FACTS = {
    "Where is the boathouse key kept?": "The spare boathouse key hangs behind the barometer.",
    "What did the tonic cost?": "The apothecary asked eleven shillings for his tonic.",
}
LOG_FACTS = {
    "Why was the TLS certificate rejected?": "ERROR gateway TLS certificate rejected: it expired",
    "Which replica lost its quorum?": "WARN raft replica 7 lost quorum after a network partition",
}


def with_facts(text: str, facts: dict[str, str] = FACTS) -> str:
    """The text with each fact on a line of its own, some way in."""
    lines = text.split("\n")
    for number, fact in enumerate(facts.values()):
        lines.insert(len(lines) * (7 - 3 * number) // 10, fact)
    return "\n".join(lines)


def long_text(novel: Path, path: Path, megabytes: int) -> Path:
    """A novel's paragraphs, each time round in another order."""
    paragraphs, chance = novel.read_text(encoding="utf-8").split("\n\n"), random.Random(0)
    count = round(megabytes * 1e6 / novel.stat().st_size * len(paragraphs))
    path.write_text(with_facts("\n\n".join(chance.choices(paragraphs, k=count))), encoding="utf-8")
    return path


def log(path: Path, megabytes: int) -> Path:
    """A service's log."""
    chance = random.Random(0)
    events = (
        "request served",
        "cache miss",
        "connection opened",
        "connection closed",
        "job queued",
    )
    lines = (
        f"2027-01-{1 + n // 86400 % 28:02} {n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02} INFO "
        f"{chance.choice(('gateway', 'api', 'worker'))} {chance.choice(events)} "
        f"id={chance.getrandbits(64):016x} path=/v1/items/{chance.randrange(10**5)} ms={n % 900}"
        for n in range(megabytes * 10**6 // 97)
    )
    path.write_text(with_facts("\n".join(lines), LOG_FACTS), encoding="utf-8")
    return path


def many_files(novel: Path, folder: Path, count: int, size: int) -> Path:
    """Files of about `size` characters, one of which has the facts."""
    text = novel.read_text(encoding="utf-8")
    for n in range(count):
        start = n * (len(text) - size) // count
        part = text[start : start + size]
        path = folder / f"{n // 200}" / f"{n}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(with_facts(part) if n == count * 2 // 3 else part, encoding="utf-8")
    return folder
