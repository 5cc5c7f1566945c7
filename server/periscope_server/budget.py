"""Fit a result into a reply's budget: shorten texts first, and say what had to be left out."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from periscope import Choice, Evidence, Excerpt, Maps, Matches, Passage, Ranking, Skipped
from periscope.documents import ruler
from periscope.results import Judged, Result
from periscope_schema import Tool, replies
from periscope_server import pages
from periscope_server.pages import TooBig, largest
from periscope_server.rendering import render

# Of the text or the structured content, as a client shows the model one of them. At the default
# budget this keeps a reply under the 8 KB at which VS Code moves it into a file.
_BYTES_PER_TOKEN = 4.3
_SHORTEST, _LONGEST = 100, 1 << 14  # bytes of a passage's text
_LISTED_SKIPS = 6


def structured(reply: replies.Reply) -> dict[str, Any]:
    """A reply's structured content."""
    return reply.model_dump(mode="json", exclude_none=True)


def fit(tool: Tool, result: Result, max_tokens: int, offset: int = 0) -> replies.Reply:
    """The fullest reply within `max_tokens`. `offset` entries of a long list are passed over."""
    if isinstance(result, Excerpt):
        if not result.passage:
            return replies.Reply.model_validate(result)
        return tool.reply.model_validate(vars(result) | asdict(result.passage))

    # Counting lines needs no download, and its pages are the same with or without one.
    count = ruler.estimate if isinstance(result, Matches) else ruler.count_at_once

    def too_big(reply: replies.Reply, share: float = 1) -> bool:
        data, text = json.dumps(structured(reply), ensure_ascii=False), render(reply)
        size, room = max(len(data.encode()), len(text.encode())), share * max_tokens
        return size > room * _BYTES_PER_TOKEN or count(data) > room

    if isinstance(result, Matches):
        return pages.of_matches(_with_few_skips(result), offset, max_tokens, too_big)
    if isinstance(result, Maps) and result.status == "partial":  # or each poll repeats the cells
        result = replace(result, maps=tuple(replace(found, files=()) for found in result.maps))
    if isinstance(result, Maps) and result.maps and result.maps[0].files:
        return pages.of_table(_with_few_skips(result), offset, max_tokens, too_big)
    assert isinstance(result, Judged)
    return _best_entries(tool, result, too_big)


def _best_entries(tool: Tool, result: Judged, too_big: TooBig) -> replies.Reply:
    entries = _entries(result)

    def reply(count: int, size: int, listed: int = _LISTED_SKIPS, maps: int = 0) -> replies.Reply:
        cut = _with_few_skips(_cut(result, count, size), listed)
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
        return reply(entries, largest(_LONGEST, lambda size: too_big(reply(entries, size))))
    count = largest(entries, lambda count: too_big(reply(count, 0, listed=2)))
    if isinstance(result, Maps) and too_big(reply(1, 0, listed=2)):
        maps = largest(len(result.maps), lambda n: n > 0 and too_big(reply(1, 0, 2, n)))
        return reply(1, 0, 2, max(maps, 1))
    return reply(max(count, 1), 0, listed=2)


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
            firsts = (tuple(short(0, peak) for peak in m.peaks[:1]) for m in result.maps)
            both = zip(result.maps, firsts, strict=True)
            return replace(
                result, maps=tuple(replace(m, peaks=first + m.peaks[1:count]) for m, first in both)
            )
    return result


def _with_few_skips[R: (Judged, Maps, Matches)](result: R, listed: int = _LISTED_SKIPS) -> R:
    return replace(result, skipped=summarise(result.skipped, listed))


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
