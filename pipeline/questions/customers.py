"""The customer whom a question names, as identifiers for the vault and as spans to mask."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from accounts.orders import people
from accounts.orders.known import Among, Sighting
from accounts.redaction import Kind, Span, find
from pipeline.questions.unread import Unread
from pipeline.questions.vocabulary import names_work, telling_words, tells_of_trouble

_NUMBER = r"(?: ?(?:number|num|no|nr)\b\.?| ?[#:=]| is|号码?)*+ ?"
_LAST = r"last (?:[68]|six|eight)(?: digits| characters)?"
_ENDING = rf"(?:{_LAST}|ending(?: in| with)?|ends (?:in|with))[ :]*(?:is |are )?"
_ANNOUNCED = {
    Kind.VIN: re.compile(
        rf"(?i)(?:\b(?:vin|chassis)|车架|\b{_LAST}(?: of(?: the)? vin)?){_NUMBER}(?:{_ENDING})?"
        r"\.{0,3}((?=[a-z]*\d)(?:[a-z\d]{17}|[a-z\d]{8}|[a-z\d]{6}))(?![a-z\d])"
    ),
    Kind.PLATE: re.compile(
        rf"(?i)(?:\b(?:plates?|tag|licen[cs]e|lic|lp|reg(?:o|istration)?)\b|车牌){_NUMBER}"
        r"((?-i:[\u4e00-\u9fff]?[A-Z\d]{1,7}(?:[ -][A-Z\d]{1,5}){0,2})|(?=[a-z-]*\d)[a-z\d-]{4,9})"
        r"(?![a-z\d])"
    ),
    Kind.PHONE: re.compile(
        rf"(?i)(?:\b(?:phone|ph|tel|cell|mobile)\b|电话|手机){_NUMBER}(\+?\(?\d[\d ().-]{{5,18}}\d)"
    ),
}
_ANNOUNCES_A_NAME = re.compile(r"(?i)\b(?:customer|cust|client|named?|mrs?|ms|dr)[.:]? $")
_IDENTIFIER = {
    Kind.EMAIL: people.by_email,
    Kind.PHONE: people.by_phone,
    Kind.VIN: people.by_vin,
    Kind.PLATE: people.by_plate,
}
_MOST_WORDS = 4


class Mention(NamedTuple):
    span: Span
    identifiers: tuple[str, ...]  # one person has them all


def take_known(unread: Unread, sightings: Iterable[Sighting]) -> Iterator[Mention]:
    for span, identifier in sorted(sightings, key=lambda seen: seen.span.start - seen.span.end):
        if unread.is_whole(span.start, span.end):
            is_name = span.kind is Kind.PERSON
            yield _name(unread, span) if is_name else Mention(span, (identifier,))
            unread.strike(span.start, span.end)


def take_announced(unread: Unread) -> Iterator[Mention]:
    for kind, pattern in _ANNOUNCED.items():
        for found in list(pattern.finditer(unread.text)):
            if telling_words(found[1]):
                unread.strike(*found.span())
                yield Mention(Span(*found.span(1), kind), (_IDENTIFIER[kind](found[1]),))


def take_by_shape(unread: Unread, among: Among) -> Iterator[Mention]:
    """Somebody whom the vault does not have in that form: a stranger, or half of a name."""
    spans = find(unread.text.replace("\0", " "))
    for span in spans:
        if span.kind in _IDENTIFIER:
            yield Mention(span, (_IDENTIFIER[span.kind](unread.text[span.start : span.end]),))
            unread.strike(span.start, span.end)
    words = telling_words(unread.text)
    if not 0 < len(words) <= _MOST_WORDS or names_work(unread.text):
        return
    whole = re.search(r"[\s,.]+(?:\w\.? )?".join(map(re.escape, words)), unread.text)
    if not whole or tells_of_trouble(unread.text):
        return
    mention = _name(unread, Span(*whole.span(), Kind.PERSON))
    is_a_name = any(s.kind is Kind.PERSON and s.start < whole.end() for s in spans) or (
        _ANNOUNCES_A_NAME.search(unread.text[: whole.start()])
    )
    if mention.identifiers and (is_a_name or among(mention.identifiers) >= {*mention.identifiers}):
        unread.strike(*whole.span())
        yield mention


def _name(unread: Unread, span: Span) -> Mention:
    words = people.name_words(unread.text[span.start : span.end])
    return Mention(span, tuple(map(people.by_word, words)))
