"""The order of the stages. Each sees the text with what the earlier ones found blanked out."""

from collections.abc import Callable, Iterable
from functools import partial

from accounts.redaction.folding import Folded
from accounts.redaction.identifiers import find_identifiers
from accounts.redaction.internet import find_emails, find_sites
from accounts.redaction.names import find_names
from accounts.redaction.spans import MASK, TAKEN, Span, blanked, masked, merged
from knowledge.redacted import Redacted


def find(text: str) -> list[Span]:
    """The personal data in the text: sorted, and not overlapping."""
    return _find(text, [], None)


def redact(
    text: str, known: Iterable[Span] = (), keep: Callable[[str], bool] | None = None
) -> Redacted:
    """The text with a mask, such as [PHONE], in the place of each piece of personal data."""
    return Redacted(masked(text, _find(text, list(known), keep)))


def _find(text: str, known: list[Span], keep: Callable[[str], bool] | None) -> list[Span]:
    folded = Folded(text)
    rest = MASK.sub(lambda mask: TAKEN * len(mask[0]), folded.text)
    rest = blanked(rest, merged(map(folded.from_original, known)))
    found: list[Span] = []
    for stage in (find_emails, find_sites, partial(find_identifiers, keep=keep), find_names):
        spans = merged(stage(rest))
        found += spans
        rest = blanked(rest, spans)
    return merged([*known, *map(folded.to_original, found)])
