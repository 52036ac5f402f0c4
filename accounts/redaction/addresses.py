"""Street addresses: a sign of one, grown over the numbers and proper names around it.

The signs are a word for a street or a dwelling, a postcode, a house number beside a foreign
word, and a number after words such as "lives at".
"""

import re
from collections.abc import Iterator

from accounts.redaction.lexicon import UNITS, VEHICLES, Sort, given_names, surnames
from accounts.redaction.spans import TAKEN, Kind, Span
from accounts.redaction.tokens import Case, Tokens, Word
from accounts.redaction.vocabulary import listed

_STREETS = listed("addresses.streets")
_USUAL_STREETS = listed("addresses.usual_streets")
_DOUBTFUL_STREETS = _USUAL_STREETS | listed("addresses.doubtful_streets")
_FOREIGN_STREETS = listed("addresses.foreign_streets")
_FOREIGN_ENDINGS = tuple(listed("addresses.foreign_endings"))
_DWELLINGS = listed("addresses.dwellings")
_DOUBTFUL_DWELLINGS = listed("addresses.doubtful_dwellings")
_MILITARY = listed("addresses.military")
_STATES = listed("addresses.states")
_DIRECTIONS = listed("addresses.directions")
_CALENDAR = listed("words.calendar")
_LINKS = listed("words.particles") | {"do", "des", "dei", "y", "na", "nad"}
_PARTS = _STREETS | _FOREIGN_STREETS | _DWELLINGS | _MILITARY | _DIRECTIONS | {"po"}
_CLIPPED = _PARTS | {"dr", "ct", "pl", "hwy", "no"}
_CUES = frozenset(("address", "address is", "addr", "lives at", "live at", "located at"))
_NEVER_IN_A_NAME = frozenset(("test", "separate", "different", "short", "good", "final"))
_BEFORE_A_YEAR = frozenset(("a", "an", "my", "the", "our", "his", "her"))
_PREPOSITIONS = frozenset(("at", "on", "to", "in", "is", "from", "with", "and", "of"))
_FOREIGN = (Sort.NAME, Sort.UNKNOWN, Sort.RARE, Sort.SLIP)
_EVERYDAY = (Sort.COMMON, Sort.TRADE)
_HOUSE_NUMBER = re.compile(r"\d{1,6}[a-z]?")
_ORDINAL = re.compile(r"\d{1,3}(?:st|nd|rd|th)")
_POSTCODE_HALF = re.compile(r"[a-z]{1,2}\d[a-z\d]?|\d[a-z]{2}|\d[a-z]\d")
_LETTERED_POSTCODE = re.compile(  # British or Canadian
    r"[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th|wd|am|pm|dr)[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d"
)
_GAP = re.compile(r"[ \t]{0,8}[,#/)-]?[ \t]{0,8}(?:[\r\n][\s>?*,]{0,12})?[#(]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_WITHIN_A_NUMBER = (",", ".", ":", "/")
_ZIP = 5
_LONGEST_STREET_NAME = 4
_LONGEST_STREET_AND_TOWN = 7
_REACH = 20  # words from the sign


def find_addresses(tokens: Tokens) -> Iterator[Span]:
    done = -1
    for at in tokens.notable:
        if at > done and (core := _core(tokens, at)):
            first, last = _start(tokens, core[0], done), _end(tokens, core[1])
            if any(_ends_a_postcode(tokens, word) for word in range(first, last + 1)):
                first = _back_to_the_house(tokens, first, done)
            done = last
            yield tokens.span(first, done, Kind.ADDRESS)


def _core(tokens: Tokens, at: int) -> tuple[int, int] | None:
    """The first and last word that are surely an address, if this word is a sign of one."""
    word, following = tokens.words[at], tokens.words[at + 1]
    if word.sort is Sort.NUMBER:
        return _at_number(tokens, at)
    is_street = word.plain in _STREETS or _is_doubtful_street(word)
    if is_street and (first := _street_start(tokens, at)) is not None:
        return first, at
    if word.plain in _DWELLINGS:
        is_lettered = following.length == 1 and following.plain not in "ai"
        is_numbered = following.sort is Sort.NUMBER or is_lettered
        return (at, at + 1) if is_numbered and _continues(tokens, at) else None
    if word.plain in _MILITARY:
        is_named = following.plain in _STATES or _is_proper(tokens, at + 1)
        return (at, at + 1) if is_named and _continues(tokens, at) else None
    if word.plain == "corner" and following.plain == "of" and _is_proper(tokens, at + 2):
        return _crossing(tokens, at)
    return (at, at) if _is_foreign_street(tokens, at) else None


def _is_doubtful_street(word: Word) -> bool:
    return word.plain in _DOUBTFUL_STREETS or word.plain.removesuffix("s") in _DOUBTFUL_STREETS


def _is_foreign_street(tokens: Tokens, at: int) -> bool:
    word, following = tokens.words[at], tokens.words[at + 1]
    if word.plain not in _FOREIGN_STREETS and not (
        word.sort in _FOREIGN and word.plain.endswith(_FOREIGN_ENDINGS)
    ):
        return False
    is_named = word.plain in _FOREIGN_STREETS and (
        following.sort in _FOREIGN or following.plain in _LINKS
    )
    return _continues(tokens, at) and (is_named or _is_house_number(tokens, at + 1))


def _at_number(tokens: Tokens, at: int) -> tuple[int, int] | None:
    before, following = tokens.words[at - 1], tokens.words[at + 1]
    if _is_lettered_postcode(tokens, at):
        return at, at + 1
    if tokens.follows(at, _CUES):
        is_named = following.sort is not Sort.GRAMMAR and _continues(tokens, at)
        return (at, at + 1) if is_named and _is_house_number(tokens, at) else None
    if before.plain in _DOUBTFUL_DWELLINGS and before.plain != "box":
        is_field = tokens.gaps[at + 1] != " " and _continues(tokens, at)
        is_named = following.sort in _FOREIGN or _is_house_number(tokens, at + 1)
        return (at - 1, at + 1) if is_field and is_named and tokens.gaps[at] == " " else None
    may_be_street = before.sort in _FOREIGN or before.sort is Sort.EITHER or before.length == 1
    if not (may_be_street or before.plain in _STATES or before.plain in ("box", "gate")):
        return None
    if not (_is_house_number(tokens, at) and _continues(tokens, at - 1)):
        return None
    if before.plain == "box":
        if tokens.words[at - 3].plain in ("p", "post", "unit"):
            return at - 3, at
        return (at - 2, at) if tokens.words[at - 2].plain == "po" else None
    if before.plain in _STATES and tokens.words[at].length == _ZIP:
        is_state = before.sort not in (Sort.GRAMMAR, Sort.TRADE) or (
            "," in tokens.gaps[at - 1] and tokens.words[at - 2].sort in _FOREIGN
        )
        return (_town_start(tokens, at - 1), at) if is_state else None
    return _named_then_numbered(tokens, at)


def _town_start(tokens: Tokens, state: int) -> int:
    return state - 1 if _continues(tokens, state - 1) and _is_town(tokens, state - 1) else state


def _named_then_numbered(tokens: Tokens, number: int) -> tuple[int, int] | None:
    """A foreign name and then a number, as most of Europe writes a street."""
    first = number
    while number - first < _LONGEST_STREET_NAME and _may_name_a_street(tokens, first - 1):
        first -= 1
    name = tokens.words[first:number]
    if not any(word.sort in _FOREIGN and word.length > 3 for word in name):
        return None
    if _is_house_number(tokens, first - 1) and _continues(tokens, first - 1):
        return first - 1, number
    house, following = tokens.words[number], tokens.words[number + 1]
    if name[0].plain in given_names() or house.length > 4 or _YEAR.fullmatch(house.plain):
        return None
    is_placed = (
        tokens.words[first - 1].plain in _PREPOSITIONS
        or tokens.opens_sentence(first)
        or _follows_a_masked_number(tokens, first)
    )
    is_counting = following.sort in _EVERYDAY and not _is_part(tokens, number + 1)
    return (
        (first, number)
        if is_placed and not (is_counting and tokens.gaps[number + 1] == " ")
        else None
    )


def _may_name_a_street(tokens: Tokens, at: int) -> bool:
    word = tokens.words[at]
    if word.sort is Sort.NUMBER or not _continues(tokens, at) or tokens.gaps[at + 1].strip(" .-"):
        return False
    is_link = word.plain in _LINKS or word.plain in ("gate", "via") or word.length == 1
    return is_link or _is_proper(tokens, at)


def _follows_a_masked_number(tokens: Tokens, at: int) -> bool:
    """A long house number, or two, will have been taken for a phone."""
    return tokens.gaps[at].endswith(TAKEN + " ")


def _street_start(tokens: Tokens, street: int) -> int | None:
    """Where an address begins that ends in a word such as Road: 12 Old Mill Road."""
    kind, before = tokens.words[street], tokens.words[street - 1]
    is_doubtful = kind.plain not in _STREETS
    for at in range(street - 1, max(street - 2 - _LONGEST_STREET_NAME, -1), -1):
        word = tokens.words[at]
        if not _continues(tokens, at) or tokens.gaps[at + 1].strip(" .-,"):
            break
        if at < street - 1 and _is_house_number(tokens, at):
            return at
        if "," in tokens.gaps[at + 1] or not _fits_a_street_name(word, kind):
            break
        if _follows_a_masked_number(tokens, at) and (kind.case is Case.TITLE or not is_doubtful):
            return at
    if tokens.gaps[street] != " " or (is_doubtful and kind.plain not in ("road", "drive", "lane")):
        return None
    if before.sort in _FOREIGN and not is_doubtful:
        return street - 1
    is_plain = before.sort in (Sort.GRAMMAR, Sort.TRADE, Sort.NUMBER) or (
        is_doubtful and before.sort is Sort.COMMON
    )
    return street - 1 if kind.case is before.case is Case.TITLE and not is_plain else None


def _fits_a_street_name(word: Word, kind: Word) -> bool:
    """Not so the words of "4 wheel drive" or "2 separate road tests"."""
    if word.sort is Sort.NUMBER:
        return bool(_ORDINAL.fullmatch(word.plain))
    if word.plain in _DIRECTIONS or word.sort in (Sort.NAME, Sort.UNKNOWN):
        return True
    if word.sort is Sort.GRAMMAR or word.plain in UNITS or word.plain in _NEVER_IN_A_NAME:
        return word.length == 1 and word.case is Case.UPPER and kind.plain in _STREETS
    if kind.plain in _STREETS:
        return True
    if word.case is kind.case is Case.TITLE:
        return (
            word.sort is not Sort.TRADE or kind.plain in _USUAL_STREETS or word.plain in surnames()
        )
    if word.sort is Sort.TRADE:
        return kind.plain in _USUAL_STREETS and word.plain in surnames()
    is_verb_or_adverb = word.plain.endswith(("ed", "ing", "ly"))
    return word.sort is Sort.EITHER or (kind.plain in _USUAL_STREETS and not is_verb_or_adverb)


def _crossing(tokens: Tokens, corner: int) -> tuple[int, int] | None:
    """The corner of Elm and Main."""
    joint = _end(tokens, corner + 2) + 1
    if tokens.words[joint].plain != "and" or not tokens.words[joint + 1].plain:
        return None
    return corner - (tokens.words[corner - 1].plain == "the"), joint + 1


def _is_house_number(tokens: Tokens, at: int) -> bool:
    """Not a quantity, a model year, or part of a date or price."""
    word = tokens.words[at]
    if word.sort is not Sort.NUMBER or not _HOUSE_NUMBER.fullmatch(word.plain):
        return False
    before, following = tokens.words[at - 1], tokens.words[at + 1]
    if tokens.gaps[at].endswith("$") or before.plain in ("ro", "part", "op", "code"):
        return False
    if (following.sort is Sort.NUMBER and tokens.gaps[at + 1] in _WITHIN_A_NUMBER) or (
        before.sort is Sort.NUMBER and tokens.gaps[at] in _WITHIN_A_NUMBER
    ):
        return False
    if tokens.gaps[at + 1] not in (" ", "-"):
        return True
    if _YEAR.fullmatch(word.plain) and (
        following.plain in VEHICLES or before.plain in _BEFORE_A_YEAR
    ):
        return tokens.words[at + 2].plain in _STREETS
    return following.plain not in UNITS


def _continues(tokens: Tokens, at: int) -> bool:
    """Whether the gap after this word can lie within an address."""
    word, gap, following = tokens.words[at], tokens.gaps[at + 1], tokens.words[at + 1]
    if not word.plain or not following.plain:
        return False
    if gap.startswith("."):
        is_clipped = word.length == 1 or (
            word.length <= 4 and (word.plain in _CLIPPED or word.sort in _FOREIGN)
        )
        ends_a_line = word.sort is Sort.NUMBER and "\n" in gap
        if not (is_clipped or ends_a_line or gap[1:2] == "," or following.plain in _DWELLINGS):
            return False
    return gap == " " or bool(_GAP.fullmatch(gap.removeprefix(".")))


def _is_proper(tokens: Tokens, at: int) -> bool:
    word = tokens.words[at]
    if word.sort is Sort.NUMBER:
        return _is_house_number(tokens, at) or bool(_ORDINAL.fullmatch(word.plain))
    if word.sort in _FOREIGN or word.plain in _PARTS:
        return True
    if _is_doubtful_street(word) and tokens.words[at - 1].sort in _FOREIGN:
        return True
    return word.case is Case.TITLE and word.sort is not Sort.GRAMMAR and word.plain not in _CALENDAR


def _is_part(tokens: Tokens, at: int) -> bool:
    """Whether a word that follows an address still belongs to it."""
    word, following = tokens.words[at], tokens.words[at + 1]
    if tokens.gaps[at + 1].startswith(":"):  # the label of the next field
        return False
    if word.plain in _DOUBTFUL_DWELLINGS and following.sort is Sort.NUMBER:
        return True
    if word.plain in _STATES and word.case is Case.UPPER:
        is_last = tokens.gaps[at + 1] != " "
        return word.sort is not Sort.GRAMMAR or is_last or _is_postcode(tokens, at + 1)
    if tokens.gaps[at] == ". " and word.sort in _EVERYDAY:
        return word.plain in _PARTS  # "St." may have ended the sentence
    if _opens_a_clause(tokens, at):
        return False
    if word.case is Case.UPPER and word.sort in (Sort.COMMON, Sort.EITHER):
        return not tokens.is_shouted(at) or _is_proper(tokens, at)
    return _is_proper(tokens, at) or bool(_POSTCODE_HALF.fullmatch(word.plain))


def _opens_a_clause(tokens: Tokens, at: int) -> bool:
    """As in "12 Elm St, Brakes squeal"."""
    word, following = tokens.words[at], tokens.words[at + 1]
    if tokens.gaps[at] == " " or tokens.gaps[at + 1] != " " or following.case is not Case.LOWER:
        return False
    return word.sort in _EVERYDAY and following.sort in _EVERYDAY and word.plain not in _PARTS


def _is_postcode(tokens: Tokens, at: int) -> bool:
    return tokens.words[at].length in (4, _ZIP) and _is_house_number(tokens, at)


def _is_lettered_postcode(tokens: Tokens, at: int) -> bool:
    first, second = tokens.words[at], tokens.words[at + 1]
    written = first.plain + tokens.gaps[at + 1] + second.plain
    return first.case is second.case is Case.UPPER and bool(_LETTERED_POSTCODE.fullmatch(written))


def _ends_a_postcode(tokens: Tokens, at: int) -> bool:
    is_zip = tokens.words[at - 1].plain in _STATES and _is_postcode(tokens, at)
    return is_zip or _is_lettered_postcode(tokens, at - 1)


def _back_to_the_house(tokens: Tokens, first: int, done: int) -> int:
    """Between a house number and a postcode, everyday words are the street and the town."""
    if _is_house_number(tokens, first):
        return first
    for at in range(first - 1, max(first - 2 - _LONGEST_STREET_AND_TOWN, -1), -1):
        word = tokens.words[at]
        if not _continues(tokens, at):
            break
        if at == done:
            return at  # so that the two spans overlap, and become one
        if _is_house_number(tokens, at):
            return _start(tokens, at, done)
        if word.sort in (Sort.GRAMMAR, Sort.NUMBER) and word.plain not in _DIRECTIONS:
            break
        if _follows_a_masked_number(tokens, at):
            return at
    return first


def _start(tokens: Tokens, first: int, done: int) -> int:
    """Back to the house number. A name before that, or on the line before, is the addressee's."""
    start = at = max(first, done + 1)
    takes_words = tokens.words[first].sort is not Sort.NUMBER
    while at - 1 > done and first - at < _REACH and _continues(tokens, at - 1):
        takes_words = takes_words and "\n" not in tokens.gaps[at]
        at -= 1
        word = tokens.words[at]
        is_flat = word.plain in _DOUBTFUL_DWELLINGS and _is_house_number(tokens, at + 1)
        if _is_house_number(tokens, at) or word.plain in _DWELLINGS or is_flat:
            start, takes_words = at, False
        elif _is_proper(tokens, at):
            is_plain_opening = word.sort not in _FOREIGN and tokens.opens_sentence(at)
            start = at if takes_words and not is_plain_opening else start
        elif word.length > 1 and word.plain not in _LINKS:
            break
    return start


def _end(tokens: Tokens, last: int) -> int:
    """On over the town, the state and the postcode."""
    end = at = last
    while at - last < _REACH and at - end <= 2 and _continues(tokens, at):
        at += 1
        word = tokens.words[at]
        if _is_part(tokens, at) or _is_town(tokens, at):
            end = at
        elif word.plain not in _LINKS and (word.length > 1 or word.plain in "ai"):
            break
    return end


def _is_town(tokens: Tokens, at: int) -> bool:
    """An everyday word, shown to be a place by a state or postcode: GREEN BAY, WI."""
    if tokens.words[at].sort in (Sort.GRAMMAR, Sort.NUMBER):
        return False
    precedes_postcode = _continues(tokens, at) and _is_postcode(tokens, at + 1)
    follows_postcode = _is_postcode(tokens, at - 1) and "," in tokens.gaps[at - 1]
    if tokens.words[at].sort is not Sort.TRADE and (follows_postcode or precedes_postcode):
        return True
    return _continues(tokens, at) and any(
        tokens.words[state].plain in _STATES
        and (
            _is_postcode(tokens, state + 1)
            or ("," in tokens.gaps[state] and tokens.words[state].sort is not Sort.GRAMMAR)
        )
        for state in (at + 1, at + 2)
    )
