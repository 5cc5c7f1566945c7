"""`periscope doctor`: what is in use and why, whether it works, and the fix where it does not."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from secrets import token_hex

import anyio

from periscope import PeriscopeError, Settings
from periscope.cache import Cache, key
from periscope.documents import recognition, ruler
from periscope.engines.choosing import choose
from periscope.engines.embedded.engine import MULTILINGUAL_JUDGE, READER, Embedded
from periscope.engines.lineup import Lineup
from periscope.engines.protocol import Card, Embedder, Engine, Question
from periscope.search.prober import each
from periscope.search.profile import profile_of
from periscope_server import folders

_QUESTION = Question("What colour is the gate?")
_YES, _NO = "The gate of the orchard is painted green.", "The train to the coast leaves at noon."
_CHOICE = Question("What colour is the gate?", ("red", "green", "blue"), abstain=False)


def _say(ok: bool, topic: str, text: str) -> bool:
    print(f"{'ok  ' if ok else 'FAIL'}  {topic:<8} {text}", flush=True)
    return ok


def _waiting(stage: str) -> None:
    print(f"{'':15}{stage}", flush=True)


async def examine(settings: Settings, roots: Sequence[Path]) -> int:
    """Print a line for each check. Returns 1 if any failed."""
    results = [_folders(roots), _cache(settings), await _ruler()]
    lack = recognition.lack(settings)
    _say(True, "scans", f"are named, but not read; {lack}" if lack else "are read by OCR")
    lineup = choose(settings)
    try:
        _say(True, "engine", f"chosen because {lineup.reason}")
        results.append(await _engine("judge", lineup.judge, partial(_judge, settings, lineup)))
        results.append(await _embedder("embedder", lineup.embedder))
        if lineup.scout:
            results.append(await _embedder("scout", lineup.scout))
        if lineup.reader:
            results.append(await _engine("reader", lineup.reader))
    finally:
        await lineup.aclose()
    return 0 if all(results) else 1


def _folders(given: Sequence[Path]) -> bool:
    if roots := given or folders.default():
        return _say(True, "folders", ", ".join(map(str, roots)))
    text = f"a server started in {Path.cwd()} reads nothing: use `periscope serve FOLDER`"
    return _say(True, "folders", text)


def _cache(settings: Settings) -> bool:
    cache = Cache.of(settings)
    cache.put(key("doctor"), b"written")
    summary = cache.summary()
    cache.close()
    if cache.fault:
        fix = "Answers still come, but nothing is kept. Free some space or set PERISCOPE_CACHE_DIR."
        return _say(False, "cache", f"{cache.path}: {cache.fault}. {fix}")
    return _say(True, "cache", summary)


async def _ruler() -> bool:
    try:
        await anyio.to_thread.run_sync(ruler.load, _waiting)
    except PeriscopeError as error:
        return _say(False, "ruler", str(error))
    return True


async def _embedder(role: str, embedder: Embedder) -> bool:
    try:
        await embedder.start(_waiting)
    except PeriscopeError as error:
        return _say(False, role, str(error))
    return _say(True, role, embedder.identity().partition("@")[0])


def _later(role: str, name: str, use: str) -> None:
    """It is too large to fetch for a check, and most calls do without it."""
    if Embedded(name).is_downloaded():
        _say(True, role, f"{name} (embedded)")
    else:
        _note(role, f"{name} is not downloaded. `periscope fetch` gets it, or the first {use}.")


def _note(topic: str, text: str) -> None:
    print(f"note  {topic:<8} {text}", flush=True)


def _judge(settings: Settings, lineup: Lineup, card: Card) -> None:
    """What this judge cannot do alone."""
    if not profile_of(card, settings.cache_path).calibrated:
        _note("profile", f"{card.name} gives no `absent` until you run `periscope calibrate`.")
    if card.english_only:
        _later("language", MULTILINGUAL_JUDGE, "text in another language")
    if not (card.generative or lineup.reader):
        _later("reader", READER, 'answer_choice, by_file or effort="paper"')


async def _engine(
    role: str, engine: Engine, advise: Callable[[Card], None] = lambda _: None
) -> bool:
    try:
        card = await engine.start(_waiting)
        _say(True, role, f"{card.name} ({card.kind}), window {card.window:,} tokens")
        sound = await _sense(engine, card)
        _say(True, "speed", f"{await _speed(engine, card):,.0f} tokens a second")
        advise(card)
    except PeriscopeError as error:
        return _say(False, role, str(error))
    return sound


async def _sense(engine: Engine, card: Card) -> bool:
    probes = [(await engine.probe(span, [_QUESTION]))[0].logprobs for span in (_YES, _NO)]
    yes, no = (logprobs[0] - logprobs[1] for logprobs in probes)
    text = f"log-odds {yes:+.1f} for a text with the answer, {no:+.1f} for one without"
    sound = yes > 0 > no if card.generative else yes > no  # a reranker's zero is anywhere
    if sound and card.generative:
        logprobs = (await engine.probe(_YES, [_CHOICE]))[0].logprobs
        sound = max(logprobs) == logprobs[1]
        text += "" if sound else ", but the wrong option of three"
    fix = (
        f". {card.name} fails a trivial probe: set PERISCOPE_MODEL to a stronger instruction model."
    )
    return _say(sound, "probe", text + ("" if sound else fix))


async def _speed(engine: Engine, card: Card) -> float:
    tokens, started = 0, time.perf_counter()

    async def read(_: int) -> None:
        nonlocal tokens
        if time.perf_counter() - started < 2:
            # A new start for each, or the server would answer from its prefix cache.
            [probe] = await engine.probe(f"{token_hex(4)} " + f"{_NO} " * 20, [_QUESTION])
            tokens += probe.tokens

    await each(range(2000), read, card.in_flight)
    return tokens / (time.perf_counter() - started)
