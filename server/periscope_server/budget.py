"""Fit a result into a reply's budget: shorten texts first, and say what had to be left out."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from periscope import Choice, Evidence, Excerpt, Maps, Matches, Passage, Ranking, Skipped
from periscope.documents import ruler
from periscope.results import Judged, Result
from periscope_schema import Tool, replies
from periscope_server.rendering import render

# Of the text or the structured content, as a client shows the model one of them. At the default
# budget this keeps a reply under the 8 KB at which VS Code moves it into a file.
_BYTES_PER_TOKEN = 4.3
_SHORTEST, _LONGEST = 100, 1 << 14  # bytes of a passage's text
_LISTED_SKIPS = 6
_LEAST_TOKENS = 45  # of a match with its place

TooBig = Callable[..., bool]
"""Whether a reply is over the budget, or over a share of it."""


def structured(reply: replies.Reply) -> dict[str, Any]:
    """A reply's structured content."""
    return reply.model_dump(mode="json", exclude_none=True)


def fit(tool: Tool, result: Result, max_tokens: int) -> replies.Reply:
    """The fullest reply within `max_tokens`."""
    if isinstance(result, Excerpt):
        if not result.passage:
            return replies.Reply.model_validate(result)
        return tool.reply.model_validate(vars(result) | asdict(result.passage))

    def too_big(reply: replies.Reply, share: float = 1) -> bool:
        data, text = json.dumps(structured(reply), ensure_ascii=False), render(reply)
        size, room = max(len(data.encode()), len(text.encode())), share * max_tokens
        return size > room * _BYTES_PER_TOKEN or ruler.count_at_once(data) > room

    if isinstance(result, Matches):
        return _page_of_matches(result, max_tokens // _LEAST_TOKENS, too_big)
    assert isinstance(result, Judged)
    return _best_entries(tool, result, too_big)


def _page_of_matches(result: Matches, most: int, too_big: TooBig) -> replies.Reply:
    """The counts may take half of it, as a file or a value costs far less than a match."""
    skipped, offset = summarise(result.skipped, _LISTED_SKIPS), result.offset
    matches, values = result.matches[:most], [*result.values.items()]

    def page(counts: int, shown: int) -> replies.Reply:
        lists = {"matches": (shown, result.matches), "files": (counts, result.files)}
        lists["values"] = counts, values
        cut = [
            f"{name} {offset + 1:,} to {offset + fit:,} of {offset + len(own):,}"
            for name, (fit, own) in lists.items()
            if fit < len(own)
        ]
        step = min((fit for fit, own in lists.values() if fit < len(own)), default=0)
        more = f"Only {', '.join(cut)} fit: offset={offset + step} goes on, or raise max_tokens."
        fitted = {"files": result.files[:counts], "values": dict(values[:counts])}
        fitted |= {"matches": matches[:shown], "note": f"{result.note} {more * bool(cut)}".strip()}
        return replies.Matches.model_validate(vars(result) | fitted | {"skipped": skipped})

    counts = max(len(result.files), len(values))
    if len(result.matches) <= most and not too_big(whole := page(counts, len(matches))):
        return whole
    counts = max(_largest(min(counts, 2 * most), lambda n: too_big(page(n, 0), 1 / 2)), 1)
    return page(counts, max(_largest(len(matches), lambda n: too_big(page(counts, n))), 1))


def _best_entries(tool: Tool, result: Judged, too_big: TooBig) -> replies.Reply:
    entries = _entries(result)

    def reply(count: int, size: int, listed: int = _LISTED_SKIPS, maps: int = 0) -> replies.Reply:
        cut = replace(_cut(result, count, size), skipped=summarise(result.skipped, listed))
        fitting = f"the best {count} of {entries}" if count < entries else ""
        if isinstance(cut, Maps) and 0 < maps < len(cut.maps):
            fitting = f"the best peak and the first {maps} maps of {len(cut.maps)}"
            cut = replace(cut, maps=cut.maps[:maps])
        if fitting:
            more = f"Only {fitting} fit: raise max_tokens for the rest."
            cut = replace(cut, note=f"{cut.note} {more}".strip())
        return tool.reply.model_validate(cut)

    whole = reply(entries, _LONGEST * entries)
    if not too_big(whole):
        return whole
    if not too_big(reply(entries, 0)):
        return reply(entries, _largest(_LONGEST, lambda size: too_big(reply(entries, size))))
    count = _largest(entries, lambda count: too_big(reply(count, 0, listed=2)))
    if isinstance(result, Maps) and too_big(reply(1, 0, listed=2)):
        maps = _largest(len(result.maps), lambda n: n > 0 and too_big(reply(1, 0, 2, n)))
        return reply(1, 0, 2, max(maps, 1))
    return reply(max(count, 1), 0, listed=2)


def _largest(limit: int, too_big: Callable[[int], bool]) -> int:
    return max(bisect_left(range(limit + 1), True, key=too_big) - 1, 0)


def _entries(result: Judged) -> int:
    match result:
        case Evidence() | Choice():
            return len(result.passages)
        case Ranking():
            return len(result.documents)
        case Maps():
            return max((len(found.peaks) for found in result.maps), default=0)
    return 0


def _cut(result: Judged, count: int, size: int) -> Judged:
    """The first `count` entries. The best keeps `size` bytes of text, and each later one less."""

    def short(rank: int, passage: Passage) -> Passage:
        return passage.shortened(max(size * 3 // (3 + rank), _SHORTEST))

    match result:
        case Evidence() | Choice():
            passages = enumerate(result.passages[:count])
            return replace(result, passages=tuple(short(*entry) for entry in passages))
        case Ranking():
            ranked = enumerate(result.documents[:count])
            return replace(
                result, documents=tuple(replace(d, passage=short(n, d.passage)) for n, d in ranked)
            )
        case Maps():
            return replace(
                result, maps=tuple(replace(m, peaks=m.peaks[:count]) for m in result.maps)
            )
    return result


def summarise(skipped: Sequence[Skipped], listed: int) -> tuple[Skipped, ...]:
    """At most `listed` entries that account for every path. What hides no text shares the last."""
    groups = [[item] for item in skipped if item.unreadable]
    left_out = [item for item in skipped if not item.unreadable]
    room = max(listed - bool(left_out), 1)
    if len(groups) > room:
        by_reason = defaultdict(list)
        for [item] in groups:
            by_reason[item.reason].append(item)
        groups = list(by_reason.values())
        groups[room - 1 :] = [[item for group in groups[room - 1 :] for item in group]]

    def entry(group: list[Skipped]) -> Skipped:
        first, others = group[0], len(group) - 1
        why = "for various reasons" if first.unreadable else "left out by design"
        why = "for the same reason" if len({item.reason for item in group}) == 1 else why
        more = f" (and {others:,} more, {why})" if others else ""
        return replace(first, reason=first.reason + more)

    return tuple(entry(group) for group in (*groups, left_out) if group)
