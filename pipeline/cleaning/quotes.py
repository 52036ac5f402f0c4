"""Quotes marked with `>`. One that is answered below keeps its end, so the answer makes sense."""

import re
from dataclasses import dataclass, replace

from pipeline.cleaning.attributions import dated_attribution_start, is_bare_attribution
from pipeline.cleaning.embedded import points_below
from pipeline.cleaning.markers import FORWARDED_MESSAGE, ORIGINAL_MESSAGE
from pipeline.cleaning.noise import Context, Lines, Noise

_CONTEXT_LINES = 3
_COMPARISON = re.compile(r">[=\s]*[$€£]?\d")


@dataclass(frozen=True, slots=True)
class Quote:
    start: int
    end: int
    attributed: bool = False  # it, or a quote above it, has a mail program's introduction


def find_quotes(lines: Lines, end: int) -> list[Quote]:
    quotes: list[Quote] = []
    if True not in lines.quoted:
        return quotes
    start = last = -1
    for at in range(end):
        if lines.quoted[at]:
            start, last = at if start < 0 else start, at
        elif lines.bare[at] and start >= 0:
            quotes.append(Quote(start, last + 1))
            start = -1
    return [*quotes, Quote(start, last + 1)] if start >= 0 else quotes


def mark_attributions(lines: Lines, quotes: list[Quote], context: Context) -> list[Quote]:
    if context.is_forward:
        return quotes
    marked, attributed = [], False
    for quote in quotes:
        if (last := lines.previous_filled(quote.start)) >= 0:
            first = dated_attribution_start(lines, last)
            # In a first mail, "The courier wrote:" is the customer citing someone.
            may_be_bare = context.is_reply or not context.has_subject or "@" in lines.bare[last]
            if first is None and may_be_bare and is_bare_attribution(lines.bare[last]):
                first = last
            if first is not None:
                lines.mark(first, quote.start, Noise.REPLY_HEADER)
            attributed |= first is not None or _introduces_itself(lines, quote)
        marked.append(replace(quote, attributed=attributed))
    return marked


def mark_quotes(lines: Lines, quotes: list[Quote], end: int, context: Context) -> None:
    if context.is_forward or not quotes or not (own := lines.own(0, end)):
        return
    if not context.is_reply and points_below(lines, own):
        return
    for quote in quotes:
        if _is_cited(lines, quote, context):
            continue
        answered = own[-1] >= quote.end
        lines.mark(
            quote.start, _question_start(lines, quote) if answered else quote.end, Noise.QUOTE
        )


def _content(line: str) -> str:
    return line.lstrip("> \t")


def _introduces_itself(lines: Lines, quote: Quote) -> bool:
    """Apple Mail quotes the attribution too."""
    first = _content(lines.bare[quote.start]).lower()[:200]
    return first.endswith(":") or ORIGINAL_MESSAGE.search(first) is not None


def _is_cited(lines: Lines, quote: Quote, context: Context) -> bool:
    """The customer's own quotation: an error message, a forwarded mail, or just "> 50 units"."""
    first = _content(lines.bare[quote.start]).lower()[:200]
    if not context.is_reply and FORWARDED_MESSAGE.search(first):
        return True
    above = lines.previous_filled(quote.start)
    if above >= 0 and not lines.noise[above] and lines.bare[above].endswith((":", "：")):
        return True
    if quote.attributed:
        return False
    is_comparison = all(
        _COMPARISON.match(line) for line in lines.bare[quote.start : quote.end] if line
    )
    is_short = quote.end - quote.start <= 10
    in_the_middle = above >= 0 and lines.next_filled(quote.end) < len(lines)
    return is_comparison or (is_short and in_the_middle and not context.is_reply)


def _question_start(lines: Lines, quote: Quote) -> int:
    """The quote's last paragraph, and no more than a few lines of it."""
    at = quote.end
    while at > quote.start and not _content(lines.bare[at - 1]):
        at -= 1
    limit = max(quote.start, at - _CONTEXT_LINES)
    while at > limit and _content(lines.bare[at - 1]):
        at -= 1
    return at
