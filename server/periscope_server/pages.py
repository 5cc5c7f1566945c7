"""Lists that one reply cannot hold: a page of each, its true totals, and the way to the next."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from periscope import Maps, Matches
from periscope_schema import replies

TooBig = Callable[..., bool]
"""Whether a reply is over the budget, or over a share of it."""

_LEAST_TOKENS = 45  # of a passage with its place
_FOR_COUNTS = 3 / 4  # of a first page of matches, at most
_QUOTES = 400, 200  # bytes of a cell's text: the first if the table then fits whole


def largest(limit: int, too_big: Callable[[int], bool]) -> int:
    """The highest number up to `limit` that is not too big, or else 0."""
    return max(bisect_left(range(limit + 1), True, key=too_big) - 1, 0)


def of_matches(result: Matches, offset: int, max_tokens: int, too_big: TooBig) -> replies.Reply:
    """On the first page the counts come first, as a file or a value costs less than a match."""
    most = max_tokens // _LEAST_TOKENS
    matches, values = result.matches[offset : offset + most], [*result.values.items()]
    lengths = {"matches": len(result.matches), "files": len(result.files), "values": len(values)}

    def page(counts: int, passages: int) -> replies.Reply:
        ends = {"matches": offset + passages, "files": offset + counts, "values": offset + counts}
        cut = {name: end for name, end in ends.items() if end < lengths[name]}
        spans = ", ".join(f"{x} {offset + 1:,} to {cut[x]:,} of {lengths[x]:,}" for x in cut)
        more = _more(spans, min(cut.values())) if cut else ""
        if offset and offset >= max(lengths.values()):
            more = _past_the_end(max(lengths.values()))
        own: dict[str, object] = {"files": result.files[offset : offset + counts]}
        own |= {"values": dict(values[offset : offset + counts]), "matches": matches[:passages]}
        note = f"{result.note} {more}".strip()
        return replies.Matches.model_validate(vars(result) | own | {"note": note})

    all_counts = min(max(len(result.files), len(values)), max_tokens // 4)
    if len(matches) < most and not too_big(whole := page(all_counts, len(matches))):
        return whole
    if offset:
        each = max(largest(most, lambda n: too_big(page(n, n))), 1)
        return page(each, each)
    counts = max(largest(all_counts, lambda n: too_big(page(n, 0), _FOR_COUNTS)), 1)
    return page(counts, max(largest(len(matches), lambda n: too_big(page(counts, n))), 1))


def of_table(result: Maps, offset: int, max_tokens: int, too_big: TooBig) -> replies.Reply:
    """Cells count through, question by question. A page has the maps of its own cells."""
    files = len(result.maps[0].files)
    total = files * len(result.maps)

    def page(count: int, size: int) -> replies.Reply:
        maps, end = [], offset + count
        for number, found in enumerate(result.maps):
            own = found.files[max(offset - number * files, 0) : max(end - number * files, 0)]
            if cells := tuple(replace(x, passage=x.passage.shortened(size)) for x in own):
                maps.append(replace(found, files=cells, peaks=(found.peaks[0].shortened(size),)))
        more = _more(f"cells {offset + 1:,} to {end:,} of {total:,}", end) if end < total else ""
        if offset >= total:
            more = _past_the_end(total)
        note = f"{more} {result.note}".strip()
        return replies.Maps.model_validate(replace(result, maps=tuple(maps), note=note))

    left, most = max(total - offset, 0), max_tokens // _LEAST_TOKENS
    if left <= most and not too_big(whole := page(left, _QUOTES[0])):
        return whole
    count = largest(min(left, most), lambda count: too_big(page(count, _QUOTES[1])))
    return page(max(count, 1), _QUOTES[1])


def _more(shown: str, offset: int) -> str:
    return f"Only {shown} fit: raise max_tokens, or make the same call with offset={offset}."


def _past_the_end(total: int) -> str:
    return f"There are only {total:,} entries, so lower `offset`."
