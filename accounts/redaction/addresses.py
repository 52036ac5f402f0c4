"""Street addresses: a sign of one, grown over the numbers and proper names around it.

The signs are a word for a street or a dwelling, a state with a ZIP code, a house number beside a
foreign word, and a number after words such as "lives at".
"""

import re
from collections.abc import Iterator

from accounts.redaction.lexicon import UNITS, VEHICLES, Sort
from accounts.redaction.spans import Kind, Span
from accounts.redaction.tokens import Case, Tokens, Word
from accounts.redaction.vocabulary import listed

_STREETS = listed("addresses.streets")
_DOUBTFUL_STREETS = listed("addresses.doubtful_streets")
_FOREIGN_STREETS = listed("addresses.foreign_streets")
_FOREIGN_ENDINGS = tuple(listed("addresses.foreign_endings"))
_DWELLINGS = listed("addresses.dwellings")
_DOUBTFUL_DWELLINGS = listed("addresses.doubtful_dwellings")
_MILITARY = listed("addresses.military")
_STATES = listed("addresses.states")
_DIRECTIONS = listed("addresses.directions")
_CALENDAR = listed("words.calendar")
_LINKS = listed("words.particles") | {"do", "des", "y", "of", "na", "nad", "the", "and"}
_PARTS = _STREETS | _FOREIGN_STREETS | _DWELLINGS | _MILITARY | _DIRECTIONS | {"po"}
_CUES = frozenset(("address", "address is", "addr", "lives at", "live at", "located at"))
_PREPOSITIONS = frozenset(("at", "on", "to", "in", "is", "from", "with", "and", "of"))
_FOREIGN = (Sort.NAME, Sort.UNKNOWN, Sort.RARE, Sort.SLIP)
_HOUSE_NUMBER = re.compile(r"\d{1,6}[a-z]?")
_ORDINAL = re.compile(r"\d{1,3}(?:st|nd|rd|th)")
_POSTCODE_HALF = re.compile(r"[a-z]{1,2}\d[a-z\d]?|\d[a-z]{2}|\d[a-z]\d")
_GAP = re.compile(r"[ \t]{0,8}[,#/)-]?[ \t]{0,8}(?:\r?\n[\s>?*,]{0,12})?[#(]?")
_LONGEST_STREET_NAME = 4
_REACH = 20  # words from the sign


def find_addresses(tokens: Tokens) -> Iterator[Span]:
    done = -1
    for at in tokens.notable:
        if at > done and (core := _core(tokens, at)):
            first, last = _start(tokens, core[0], done), _end(tokens, core[1])
            yield tokens.span(first, last, Kind.ADDRESS)
            done = last


def _core(tokens: Tokens, at: int) -> tuple[int, int] | None:
    """The first and last word that are surely an address, if this word is a sign of one."""
    word, following = tokens.words[at], tokens.words[at + 1]
    if word.sort is Sort.NUMBER:
        return _at_number(tokens, at)
    plain = word.plain
    if plain in _STREETS or plain in _DOUBTFUL_STREETS:
        first = _street_start(tokens, at)
        if first is not None:
            return first, at
    if not _continues(tokens, at):
        return None
    if plain in _DWELLINGS and (
        following.sort is Sort.NUMBER
        or (following.length == 1 and following.case is Case.UPPER and following.plain not in "ai")
    ):
        return at, at + 1
    if plain in _MILITARY and (following.plain in _STATES or following.case is Case.TITLE):
        return at, at + 1
    if (
        plain in _FOREIGN_STREETS
        or plain in ("avenue", "av", "boulevard")
        or (word.sort in _FOREIGN and plain.endswith(_FOREIGN_ENDINGS))
    ):
        is_named = following.sort in _FOREIGN or following.plain in _LINKS - {"the", "and", "of"}
        if is_named or _is_house_number(tokens, at + 1) or _is_house_number(tokens, at - 1):
            return at, at
    if plain == "corner" and following.plain == "of" and _is_proper(tokens, at + 2):
        return _crossing(tokens, at)
    return None


def _at_number(tokens: Tokens, at: int) -> tuple[int, int] | None:
    before = tokens.words[at - 1]
    if (
        before.sort is Sort.GRAMMAR
        and before.plain not in _STATES
        and not tokens.follows(at, _CUES)
    ):
        return None
    if not _is_house_number(tokens, at):
        return None
    if (
        tokens.follows(at, _CUES)
        and _continues(tokens, at)
        and tokens.words[at + 1].sort is not Sort.GRAMMAR
    ):
        return at, at + 1
    if not _continues(tokens, at - 1):
        return None
    if before.plain == "box":
        if tokens.words[at - 2].plain in ("po", "o", "office"):
            return at - (3 if tokens.words[at - 3].plain in ("p", "post") else 2), at
        return (at - 3, at) if tokens.words[at - 3].plain == "unit" else None
    if before.plain in _STATES and before.case is Case.UPPER and tokens.words[at].length == 5:
        is_state = "," in tokens.gaps[at - 1] or before.sort not in (Sort.GRAMMAR, Sort.TRADE)
        return (at - 1, at) if is_state else None
    if before.sort in _FOREIGN or before.length == 1 or before.sort is Sort.EITHER:
        return _foreign_street(tokens, at)
    return None


def _foreign_street(tokens: Tokens, number: int) -> tuple[int, int] | None:
    """A name and then a number, as most of Europe writes it."""
    first = number
    while (
        number - first < _LONGEST_STREET_NAME
        and _continues(tokens, first - 1)
        and "\n" not in tokens.gaps[first]
    ):
        word = tokens.words[first - 1]
        if not (
            _is_proper(tokens, first - 1)
            or word.plain in _LINKS - _PREPOSITIONS - {"the"}
            or (word.length == 1 and word.sort is not Sort.NUMBER)
        ):
            break
        first -= 1
    name = tokens.words[first:number]
    if (
        not any(word.sort in _FOREIGN and word.length > 3 for word in name)
        or "," in tokens.gaps[number]
    ):
        return None
    if _is_house_number(tokens, first - 1) and _continues(tokens, first - 1):
        return first - 1, number
    is_placed = tokens.words[first - 1].plain in _PREPOSITIONS or tokens.opens_sentence(first)
    is_last = tokens.gaps[number + 1] != " " or _is_part(tokens, number + 1)
    return (
        (first, number)
        if is_placed
        and is_last
        and tokens.words[number].length <= 4
        and tokens.words[number + 1].sort is not Sort.TRADE
        else None
    )


def _street_start(tokens: Tokens, street: int) -> int | None:
    """Where an address begins that ends in a word such as Road: 12 Old Mill Road."""
    kind = tokens.words[street]
    is_doubtful = kind.plain in _DOUBTFUL_STREETS
    for at in range(street - 1, max(street - 2 - _LONGEST_STREET_NAME, -1), -1):
        word = tokens.words[at]
        if not _continues(tokens, at) or tokens.gaps[at + 1].strip(" .-"):
            break
        if at < street - 1 and _is_house_number(tokens, at):
            return at
        if not _fits_a_street_name(word, kind, is_doubtful):
            break
    before = tokens.words[street - 1]
    if tokens.gaps[street] != " " or (is_doubtful and kind.plain not in ("road", "drive", "lane")):
        return None
    is_written_as_name = kind.case is before.case is Case.TITLE and before.sort not in (
        Sort.GRAMMAR,
        Sort.TRADE,
        Sort.NUMBER,
    )
    if is_doubtful:
        is_written_as_name = is_written_as_name and before.sort is not Sort.COMMON
    return (
        street - 1 if is_written_as_name or (before.sort in _FOREIGN and not is_doubtful) else None
    )


def _fits_a_street_name(word: Word, kind: Word, is_doubtful: bool) -> bool:
    if word.sort is Sort.NUMBER:
        return bool(_ORDINAL.fullmatch(word.plain))
    if word.plain in _DIRECTIONS or word.sort in _FOREIGN or word.sort is Sort.EITHER:
        return True
    if word.sort is Sort.GRAMMAR or word.plain in UNITS or word.plain in ("test", "off"):
        return word.length == 1 and word.case is Case.UPPER and not is_doubtful
    if not is_doubtful:
        return True
    if word.case is kind.case is Case.TITLE:
        return word.plain not in VEHICLES or kind.plain in ("road", "drive", "dr", "court", "ct")
    return (
        word.sort is Sort.COMMON
        and kind.plain in _USUAL_STREETS
        and not word.plain.endswith(("ed", "ing", "ly"))
    )


_USUAL_STREETS = frozenset(
    ("road", "drive", "dr", "lane", "court", "ct", "way", "circle", "cir", "place", "pl")
)


def _crossing(tokens: Tokens, corner: int) -> tuple[int, int] | None:
    """The corner of Elm and Main."""
    joint = _end(tokens, corner + 2) + 1
    if tokens.words[joint].plain != "and" or not tokens.words[joint + 1].plain:
        return None
    return corner + 2, joint + 1


def _is_house_number(tokens: Tokens, at: int) -> bool:
    """Not a quantity, a model year, or part of a date or price."""
    word = tokens.words[at]
    if word.sort is not Sort.NUMBER or not _HOUSE_NUMBER.fullmatch(word.plain):
        return False
    before, following = tokens.words[at - 1], tokens.words[at + 1]
    if tokens.gaps[at].endswith("$") or before.plain in ("ro", "part", "op", "code"):
        return False
    if following.sort is Sort.NUMBER and tokens.gaps[at + 1] in (",", ".", ":", "/"):
        return False
    if before.sort is Sort.NUMBER and tokens.gaps[at] in (",", ".", ":", "/"):
        return False
    if tokens.gaps[at + 1] not in (" ", "-"):
        return True
    is_model_year = (
        word.length == 4 and word.plain[:2] in ("19", "20") and following.plain in VEHICLES
    )
    return not is_model_year and following.plain not in UNITS


def _continues(tokens: Tokens, at: int) -> bool:
    """Whether the gap after this word can lie within an address."""
    word, gap = tokens.words[at], tokens.gaps[at + 1]
    if not word.plain or not tokens.words[at + 1].plain:
        return False
    if gap == " ":
        return True
    if gap.startswith("."):
        following = tokens.words[at + 1]
        is_clipped = word.length <= 4 and (
            word.plain in _PARTS
            or word.plain in ("dr", "no")
            or word.length == 1
            or word.sort in _FOREIGN
        )
        if not (
            is_clipped
            or gap[1:2] == ","
            or following.plain in _DWELLINGS
            or (word.sort is Sort.NUMBER and "\n" in gap)
        ):
            return False
        gap = gap[1:]
    return bool(_GAP.fullmatch(gap))


def _is_proper(tokens: Tokens, at: int) -> bool:
    word = tokens.words[at]
    if word.sort is Sort.NUMBER:
        return _is_house_number(tokens, at) or bool(_ORDINAL.fullmatch(word.plain))
    if word.sort in _FOREIGN or word.plain in _PARTS:
        return True
    return word.case is Case.TITLE and word.sort is not Sort.GRAMMAR and word.plain not in _CALENDAR


def _is_part(tokens: Tokens, at: int) -> bool:
    """Whether a word that follows an address still belongs to it."""
    word, following = tokens.words[at], tokens.words[at + 1]
    if tokens.gaps[at + 1].startswith(":"):  # the label of the next field
        return False
    if word.plain in _DOUBTFUL_DWELLINGS and following.sort is Sort.NUMBER:
        return True
    if word.plain in _STATES and (word.case is Case.UPPER or following.sort is Sort.NUMBER):
        return (
            word.sort is not Sort.GRAMMAR
            or (
                following.sort is Sort.NUMBER
                and following.length in (3, 5)
                and _is_proper_or_postcode(tokens, at + 1)
            )
            or tokens.gaps[at + 1] != " "
        )
    if (
        tokens.gaps[at].startswith(".")
        and "\n" not in tokens.gaps[at]
        and word.sort in (Sort.COMMON, Sort.TRADE)
    ):
        return word.plain in _PARTS  # "St." may have ended the sentence
    return _is_proper_or_postcode(tokens, at)


def _is_proper_or_postcode(tokens: Tokens, at: int) -> bool:
    return _is_proper(tokens, at) or bool(_POSTCODE_HALF.fullmatch(tokens.words[at].plain))


def _start(tokens: Tokens, first: int, done: int) -> int:
    """Back to the house number. A name before that, or on the line before, is the addressee's."""
    start = at = max(first, done + 1)
    is_numbered = tokens.words[first].sort is Sort.NUMBER
    is_same_line = True
    while at - 1 > done and first - at < _REACH and _continues(tokens, at - 1):
        is_same_line = is_same_line and "\n" not in tokens.gaps[at]
        at -= 1
        word = tokens.words[at]
        if _is_house_number(tokens, at) or word.plain in _DWELLINGS:
            start, is_numbered = at, True
        elif is_numbered and tokens.words[at + 1].sort is Sort.NUMBER:
            break
        elif _is_proper(tokens, at):
            start = (
                at
                if is_same_line
                and not is_numbered
                and not (word.sort in (Sort.COMMON, Sort.TRADE) and tokens.opens_sentence(at))
                else start
            )
        elif word.length > 1 and word.plain not in _LINKS - {"the", "and"}:
            break
    return start


def _end(tokens: Tokens, last: int) -> int:
    """On over the town, the state and the postcode."""
    end = at = last
    while at - last < _REACH and _continues(tokens, at):
        at += 1
        word = tokens.words[at]
        if _is_part(tokens, at):
            end = at
        elif at - end > 2 or not (
            word.plain in _LINKS - {"the", "and", "of"}
            or (word.length == 1 and word.plain not in "ai")
            or _is_town(tokens, at)
        ):
            break
    return end


def _is_town(tokens: Tokens, at: int) -> bool:
    """An everyday word, shown to be a town by what follows: GREEN BAY, WI 54301."""
    if tokens.words[at].sort in (Sort.GRAMMAR, Sort.NUMBER):
        return False
    return any(
        tokens.words[state].plain in _STATES
        and (
            tokens.words[state + 1].length == 5
            and tokens.words[state + 1].sort is Sort.NUMBER
            or "," in tokens.gaps[state]
            and tokens.words[state].sort is not Sort.GRAMMAR
        )
        for state in (at + 1, at + 2)
    )
