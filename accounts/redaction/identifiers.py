"""Numbers and codes: those that may identify somebody are masked, unless shown to be harmless.

A checksum only ever widens what is masked: a card with one digit mistyped is still a secret.
"""

import re
from collections.abc import Callable, Iterator

from accounts.redaction.spans import Kind, Span

Keep = Callable[[str], bool]
_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_REACH = 40  # characters before a number in which its label may stand


def _label(words: str) -> re.Pattern[str]:
    filler = (
        r"(?:numbers?|num|nos?|nr|is|was|are|reads|of|in|with|last[ ]\w{1,5}|digits|号码?|是|为)"
    )
    return re.compile(
        rf"(?<![a-z])(?:{words})(?:[\s:\#.=(\"'-]{{0,3}}{filler}){{0,4}}[\s:\#.=(\"'-]{{0,4}}\Z",
        _FLAGS,
    )


_WORKSHOP_LABEL = _label(
    r"""r[./]?o'?s?|w/?o|orders?|invoice|inv|parts?|p/?n|sku|op|op[ -]?codes?|operation|recalls?
    |campaign|tsb|bulletin|action|dtcs?|(?<!zip[ ])(?<!post[ ])(?<!postal[ ])codes?|odometer|odo
    |mileage|工单|维修单|订单|配件|零件|里程"""
)
_PERSONAL_LABELS = {
    Kind.VIN: _label(r"vin|chassis|vin[ ]end(?:ing|s)|车架"),
    Kind.PLATE: _label(r"plates?|tags?|reg|rego|registration|lic|lp|车牌|牌照"),
    Kind.SSN: _label(r"ssn|ss|social(?:[ ]security)?|ssn[ ]end(?:ing|s)"),
    Kind.CARD: _label(r"(?:card|visa|amex|mastercard|cc)(?:[ ]end(?:ing|s))?|cv[vc]2?|卡"),
    Kind.PHONE: _label(r"(?:tele)?phone|tel|ph|cell|mobile|fax|whatsapp|电话|手机"),
    Kind.ADDRESS: _label(r"zip(?:[ ]?code)?|post(?:al)?[ ]?code|邮编"),
    Kind.NUMBER: _label(r"licen[cs]e|dl|passport|policy|account|acct|member|身份证|护照|微信|qq"),
}
_BIRTH_LABEL = _label(r"d\.?o\.?b|born(?:[ ]on)?|birth(?:day|[ ]?date)?|生日|出生日期")
_ANY_PERSONAL_LABEL = re.compile(
    r"vin|chassis|plate|tag|reg|lic|lp|ss|social|card|visa|amex|cc|cv|ph|tel|cell|mobile|fax"
    r"|whatsapp|zip|post|dl|policy|account|member|qq|d\.?o\.?b|born|birth|[^\0-\x7f]"
)

# A run of letters and digits with at least one digit, and whatever is hyphenated to it.
_DIGIT = re.compile(r"[0-9]")
_TOKEN_HEAD = re.compile(r"(?:[A-Za-z]{1,4}-){0,2}[A-Za-z]*+\Z")
_TOKEN = re.compile(r"[A-Za-z0-9]++(?:-(?:[A-Za-z]{0,8}[0-9][A-Za-z0-9]*+|[A-Za-z]{1,5}\b))*+")
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_DATE = rf"""(?:{_YEAR}(?P<a>[-/.]){_MONTH}(?P=a){_DAY}(?:T\d\d)?
    |(?:{_MONTH}(?P<b>[-/.]){_DAY}(?P=b)|{_DAY}(?P<c>[-/.]){_MONTH}(?P=c))(?:{_YEAR}|\d\d))"""
_DATES = re.compile(rf"{_DATE}(?!\d|[-/.]\d{{1,4}}(?![-/.\d]))", _FLAGS)
_UNIT = r"""(?:k|mi|mil|miles?|kms?|mph|kph|kmh|mpg|rpms?|psi|lbs?|ft|mm|cc|hp|kwh?|cca|volts?|amps?
    |ohms?|qts?|hrs?|hours?|mins?|minutes?|secs?|seconds?|days?|weeks?|months?|yrs?|years?|times
    |am|pm|st|nd|rd|th|ish|usd|dollars?|speed|wheel|door|cyl|inch|point|liter|litre|degrees?)"""
_QUANTITY = re.compile(
    rf"""(?: \d{{1,3}}(?:,\d{{3}})++(?:\.\d\d?)? | \d{{1,3}}(?:\.\d{{3}}){{1,2}},\d\d
    | \d{{1,7}}\.\d\d?(?![ ]\d\d\b(?![.,]\d)) | \d\d?:\d\d(?::\d\d)?
    | {_YEAR}[ ]?[-/][ ]?{_YEAR} | \d{{1,5}}00?[ ]?-[ ]?\d{{1,4}}00 )(?![-.]?\d)
    | (?:\d{{1,6}}[ ]?-[ ]?)?\d{{1,7}}[ -]?{_UNIT}\b
    | \d{{3}}/\d\d[ /]?z?r[ ]?\d\d(?!\d)""",
    _FLAGS,
)
_DIGIT_GROUPS = re.compile(
    r"""\d++(?:(?:[ ]{0,2}[-.][ ]?(?=\d{3})|[-./]|[ ]{1,2}|\)[ .-]{0,3}|[ .-]?\(\+?)
    \d++(?!,\d{3}|:\d\d|/\d\d[ ]?z?r|[a-wyz]{1,3}\d|-[a-z]\w?\d)){0,8}
    (?P<extension>[ ]?(?:x|ext\.?)[ ]?\d{1,6}(?!\d))?""",
    _FLAGS,
)
_PHONE_OPENING = re.compile(r"(?:\(?\+[ ]?\(?|\()\Z")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?\(?\d{3}\)?[ .-]{0,3}\d{3}[ .-]{1,3}\d{4}(?!\d)")
_SSN = re.compile(r"\d{3}([ .-])\d\d\1\d{4}")
_NUMERIC_PART = re.compile(r"\d{5}-\d{5}(?:-\d\d)?|\d{5}-\d{3}(?:-\w{3})?|\d\d-\d{3,4}(?:-\d\d)?")
_YEAR_AND_MODEL = re.compile(rf"{_YEAR}[ ]+(?:[1-5]500|[1-9]\d\d|{_YEAR})")
_CHINESE_ID = re.compile(rf"\d{{6}}{_YEAR}[01]\d[0-3]\d{{4}}[\dX]", _FLAGS)
_IBAN = re.compile(
    r"[a-z]{2}\d\d(?:[a-z0-9]{11,30}|(?:[ -][a-z0-9]{4}){2,7}(?:[ -][a-z0-9]{1,3})?)\b", _FLAGS
)
_SPLIT_VIN = re.compile(r"[a-hj-npr-z0-9](?:[ -]?[a-hj-npr-z0-9]){12}(?:[ -]?\d){4}\b", _FLAGS)
_HARMLESS_CODE = re.compile(
    r"""[pbcu][0-3][0-9a-f]{3}(?:-?[0-9a-f]{2})?  # a fault code, SAE J2012
    | \d\d[vetcsbnm]-?\d{2,3}(?:-?\d{3})? | (?:pe|ea|dp|rq|aq)-?\d\d-?\d{3}  # recalls and inquiries
    | \d{1,2}w-?\d\d | (?:p|lt)?\d{3}(?:-?\d\d)?z?r\d\d | r-?1234yf | covid-?19  # oil, tyres
    | [1-5]500-?hd | (?:my|fy)-?\d{4} | [a-z]{1,2}-?\d{1,3}[a-z]? | \d{3}[a-z]{1,2}  # models
    | (?:gl[abceks]|cl[aks]|sl[ck]|eq[bes]|amg)-?\d{2,3} | [sx]drive\d\d[a-z]? | \d{1,3}[a-z]{4,}
    | [a-z]{5,}-?\d{1,4}""",
    _FLAGS,
)
_PLATE = re.compile(
    r"[a-z]{2,3}-\d{4}|[a-z]{3}-\d{3}|\d{3,4}-[a-z]{3}|[a-z]{1,3}-[a-z]{1,2}-\d{2,4}|[a-z]{2}-\d{3}-[a-z]{2}|\d[a-z]{2,3}-\d{3,4}",
    _FLAGS,
)
_SPACED_PLATE = re.compile(r"[A-Z]{2}\d\d [A-Z]{3}\b|\d[A-Z]{2,3} \d{3,4}\b")
_PLATE_HEAD = re.compile(r"(?<![A-Za-z0-9])(?:[A-Za-z]{1,3}[ -]){1,2}\Z")
_PLATE_TAIL = re.compile(r"(?: (?:[A-Z]{2,3}|[A-Za-z]{0,3}\d{1,4}[A-Za-z]{0,2})\b(?![.,/]\d)){1,2}")
_NOT_IN_A_PLATE = re.compile(
    r"(?i)\b(?:is|was|no|on|in|to|at|of|for|and|the|has|had|not|are|ro|vin|tag|reg|lic|lp)\b"
)


def find_identifiers(text: str, keep: Keep | None) -> Iterator[Span]:
    at = 0
    while digit := _DIGIT.search(text, at):
        head = (
            _TOKEN_HEAD.search(text, max(at, digit.start() - _REACH), digit.start())
            if digit.start() > at and text[digit.start() - 1] != " "
            else None
        )
        start = head.start() if head else digit.start()
        span, at = _judge(text, start, keep)
        if span:
            yield span


def _judge(text: str, start: int, keep: Keep | None) -> tuple[Span | None, int]:
    """What to mask of the number or code that starts here, and where to go on from."""
    token = _TOKEN.match(text, start)
    assert token
    code, end = token[0], token.end()
    before = text[max(0, start - _REACH) : start]
    labelled = _labelled(before)
    if date := _DATES.match(text, start):
        return (
            Span(start, date.end(), Kind.NUMBER) if _BIRTH_LABEL.search(before) else None
        ), date.end()
    if quantity := _QUANTITY.match(text, start):
        return None, quantity.end()
    if keep and keep(code):
        return None, end
    if code.replace("-", "").isdigit():
        groups = _DIGIT_GROUPS.match(text, start)
        assert groups
        end = groups.end()
        digits = sum(map(str.isdigit, groups[0]))
        kind = labelled if digits > 3 else None
        if (
            digits >= 7
            and not _WORKSHOP_LABEL.search(before)
            and not _NUMERIC_PART.fullmatch(groups[0])
        ):
            kind = (
                Kind.SSN if _SSN.fullmatch(groups[0]) else Kind.CARD if digits > 13 else Kind.PHONE
            )
        opening = _PHONE_OPENING.search(before)
        return (Span(start - (len(opening[0]) if opening else 0), end, kind) if kind else None), end
    if iban := _IBAN.match(text, start):
        return Span(start, iban.end(), Kind.IBAN), iban.end()
    if len(code) == 17 and "-" not in code:
        return Span(start, end, Kind.VIN), end
    if labelled:
        return Span(start, end, labelled), end
    if (
        len(code) < 6
        or "-" in code
        or _HARMLESS_CODE.fullmatch(code)
        or _WORKSHOP_LABEL.search(before)
    ):
        return None, end
    return Span(start, end, Kind.PLATE if len(code) <= 8 else Kind.NUMBER), end


def _labelled(before: str) -> Kind | None:
    return next((kind for kind, label in _PERSONAL_LABELS.items() if label.search(before)), None)
