"""Take from a question all that can be looked up, in checked and normal form. No model here."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date

from accounts.orders.known import Among, known_values
from accounts.redaction import Span
from knowledge.orders.amounts import read_amount
from knowledge.orders.dates import DateOrder
from knowledge.orders.lookups import Code
from knowledge.orders.records import First, Selection
from pipeline.questions import codes, customers
from pipeline.questions.periods import COUNT, count_of, find_periods
from pipeline.questions.unread import Unread
from pipeline.questions.vocabulary import telling_words, tells_of_trouble


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z\d])(?:{pattern})(?![a-z\d])")


_ORDERS = r"(?:r\.?o\.?'?|(?:repair |work )?order|repair|job|ticket|invoice|bill|visit)"
_MONEY = (
    r"[$€£]? ?(\d(?:[\d.,]{0,14}\d)?)(k?)(?: ?(?:dollars|bucks|usd|euros?|[$€£]))?+"
    r"(?![.,]?\d| ?(?:k?m|mi|miles?|mph|rpm|psi|days?|weeks?|months?|years?|hours?|hrs?|times)\b)"
)
_ABOVE = _words(rf"(?:over|above|(?:more|greater) than|exceeding|>|(at least|>=)) ?{_MONEY}")
_BELOW = _words(rf"(?:under|below|(?:less|cheaper) than|<|(at most|up to|<=)) ?{_MONEY}")
_BETWEEN = _words(rf"(?:between|from) (?=[$€£]|\d+ and \d+ ?[$€£d]){_MONEY} (?:and|to) {_MONEY}")
_FIRST: dict[First, str] = {
    "dearest": r"most (?:expensive|costly)|priciest|costliest|dearest|(?:costs?|paid|spent) "
    r"(?:the )?most|highest|largest|biggest|max(?:imum)?|top(?: dollar)?|最贵|最高",
    "cheapest": r"least (?:expensive|costly)|cheapest|lowest|smallest|最便宜|最低",
    "oldest": rf"oldest|earliest|first(?= (?:\d+ )?{_ORDERS})",
    "newest": rf"newest|latest|(?:most )?recent|last(?= (?:\w+ )?{_ORDERS})|最近|最新",
}
_FIRST_FEW = {
    first: _words(rf"(?:top )?(?:{COUNT} )?(?:{words})(?: {COUNT})?")
    for first, words in _FIRST.items()
}
_JUST_ONE = re.compile(rf"(?i)\b(?:{_ORDERS}|total|one)\b(?! {_ORDERS}s)(?!'s)")
_COST = _words(
    r"totals?|tot|ttl|costs?|costing|price[ds]?|how much|amounts?|amt|bill(?:ed)?(?= (?:for|on))"
    r"|charges?|charged|paid|pay|owe[ds]?|owing|balance(?= (?:on|for|due))|due|spen[dt]|revenue"
    r"|sales|sum|average|avg|c[oa]mes? to|多少钱|费用|金额|总价"
)
_HOW_MANY = _words(r"how many|(?:total )?(?:number|count) of")
_CLOSED = r"close[ds]?|closing|complete[d]?|finished|invoiced|cashiered|picked up|关闭|结算|完工"
_OPENED = r"open(?:ed|ing)?|created|written|started|came in|开单"
_FIELD = _words(rf"({_CLOSED})|{_OPENED}")
_STILL_OPEN = _words(
    rf"(?:still|currently|left|are|is) open(?! (?:on|in)\b)|open(?= {_ORDERS}s)|unclosed|wip"
    r"|(?:not|n't)(?: yet| been)? (?:closed|finished|completed)|outstanding|in progress|未完工"
)
_ABOUT_A_PART = _words(r"parts?|use[ds]?|using|install(?:ed)?|sold|with|includ\w+|got|配件|零件")


@dataclass(frozen=True)
class Clues:
    """What reading a question needs from the store and the settings."""

    codes_among: Callable[[Collection[str]], Mapping[str, Code]]
    has_part_named: Callable[[str], bool]
    people_among: Among
    today: date
    date_order: DateOrder | None


@dataclass(frozen=True)
class Entities:
    selection: Selection  # as yet without customers
    mentions: tuple[customers.Mention, ...]
    personal: tuple[Span, ...]  # to mask, whatever was made of them
    known_codes: Mapping[str, Code]
    is_announced: bool  # a code came after its name, as in "RO 410066"
    asks_cost: bool
    asks_order: bool  # as in "the latest"
    count: int | None
    has_unclear_date: bool
    rest: str


def read_entities(question: str, clues: Clues) -> Entities:
    """The surest readers go first, since "201-555-0143" could be a phone, a part or an order."""
    unread, found = Unread(question), codes.Found()
    known = clues.codes_among(codes.possible_codes(question))
    sightings = known_values(question, clues.people_among)
    emails = [seen for seen in sightings if "@" in seen.identifier]
    mentions = [*customers.take_known(unread, emails)]
    codes.take_announced(unread, known, found, loosely=False)
    mentions += customers.take_known(unread, sightings)
    mentions += customers.take_announced(unread)
    selection = _take_amounts(unread)
    selection, has_unclear_date = _take_periods(unread, selection, clues)
    codes.take_announced(unread, known, found, loosely=True)
    is_announced = bool(found)
    codes.take_bare(unread, known, found)
    selection, asks_order, count = _take_order(unread, selection)
    counts = unread.take(_HOW_MANY)
    is_trouble = tells_of_trouble(unread.text)
    asks_cost = bool(not is_trouble and unread.take(_COST) and not counts)
    selection = _take_part_name(unread, selection, clues)
    mentions += customers.take_by_shape(unread, clues.people_among)
    rest = unread.text.replace("\0", " ")
    if not (found or mentions) and re.fullmatch(r"\d{4,}", number := " ".join(telling_words(rest))):
        found[Code.RO], rest = [number], ""
    return Entities(
        _with_codes(selection, found),
        tuple(mentions),
        (*(seen.span for seen in sightings), *(mention.span for mention in mentions)),
        known,
        is_announced,
        asks_cost,
        asks_order,
        count,
        has_unclear_date,
        rest,
    )


def _with_codes(selection: Selection, found: codes.Found) -> Selection:
    numbers, parts, operations = (tuple(found.get(kind, ())) for kind in Code)
    if numbers:  # "is RO 5103 still open?" is best answered by the order, even if it is closed
        return Selection(ro_numbers=numbers, first=selection.first)
    return replace(selection, part_numbers=parts, op_codes=operations)


def _take_amounts(unread: Unread) -> Selection:
    def cents(number: str, thousands: str) -> int | None:
        amount = read_amount(number)
        return amount and amount.cents * (1000 if thousands else 1)

    least = most = None
    if both := unread.take(_BETWEEN):
        least, most = cents(both[1], both[2]), cents(both[3], both[4])
    if (above := unread.take(_ABOVE)) and (least := cents(above[2], above[3])) is not None:
        least += not above[1]
    if (below := unread.take(_BELOW)) and (most := cents(below[2], below[3])) is not None:
        most -= not below[1]
    return Selection(least_total=least, most_total=most)


def _take_periods(unread: Unread, selection: Selection, clues: Clues) -> tuple[Selection, bool]:
    is_open = bool(unread.take(_STILL_OPEN))
    fields = list(_FIELD.finditer(unread.text))
    periods = find_periods(unread.text, clues.today, clues.date_order)
    for start, end, period in periods:
        unread.strike(start, end)
        field = next((f for f in reversed(fields) if f.start() < start), fields and fields[0])
        if period and field and field[1]:
            selection = replace(selection, closed=(*selection.closed, period))
        elif period:
            selection = replace(selection, opened=(*selection.opened, period))
    if is_open or (fields and not periods and not tells_of_trouble(unread.text)):
        is_closed = not is_open and any(field[1] for field in fields)
        selection = replace(selection, is_open=True if is_open else False if is_closed else None)
    return selection, not all(found.period for found in periods)


def _take_order(unread: Unread, selection: Selection) -> tuple[Selection, bool, int | None]:
    for first, pattern in _FIRST_FEW.items():
        if found := list(unread.take_all(pattern)):
            numbers = [number for one in found for number in one.groups() if number]
            count = count_of(numbers[0]) if numbers else 1 if _JUST_ONE.search(unread.text) else 0
            return replace(selection, first=first), True, count or None
    return selection, False, None


def _take_part_name(unread: Unread, selection: Selection, clues: Clues) -> Selection:
    """Its name may hold a word that look-ups use too, as "brake line" does."""
    words = telling_words(unread.text)
    if not 0 < len(words) < 8 or not _ABOUT_A_PART.search(unread.text):
        return selection
    core = ".{0,20}?".join(map(re.escape, words))
    for form in (rf"\w+ {core} \w+", rf"{core} \w+", rf"\w+ {core}", core):
        if (found := re.search(form, unread.text)) and clues.has_part_named(found[0]):
            unread.strike(*found.span())
            return replace(selection, part_name=found[0])
    return selection
