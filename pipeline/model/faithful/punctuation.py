"""Punctuation may be mended, but not so that words change sides or a statement starts to ask."""

from enum import IntEnum

from pipeline.model import english
from pipeline.model.faithful.tokens import Token

_OPEN_A_CONDITION = frozenset(("if", "unless", "when", "once", "until", "provided", "should"))
_PERSONS = frozenset(("i", "you", "we", "they"))


class Mark(IntEnum):
    NONE = 0
    PAUSE = 1
    STOP = 2
    QUESTION = 3


def mark_of(gap: str) -> Mark:
    if "?" in gap:
        return Mark.QUESTION
    if gap.count("\n") > 1 or any(sign in gap for sign in ".!;…"):
        return Mark.STOP
    return Mark.PAUSE if gap != "-" and gap.strip() else Mark.NONE


def starts_sentence(tokens: list[Token], at: int) -> bool:
    return at == 0 or mark_of(tokens[at].gap) >= Mark.STOP


def starts_clause(tokens: list[Token], at: int) -> bool:
    return at == 0 or tokens[at].has_mark or tokens[at - 1].word in english.LEAD_INS


def keeps_meaning(typed_gap: str, written: list[Token], at: int) -> bool:
    """Whether the gap before a word of the rewrite may replace the one that was typed there."""
    gap = written[at].gap
    old, new = mark_of(typed_gap), mark_of(gap)
    if new is Mark.NONE and "\n" in gap and "\n" not in typed_gap:
        new = Mark.STOP  # to a reader, it is one
    if at == 0:
        return new <= old
    before, after = written[at - 1], written[at]
    if before.word[-1:].isdigit() and after.word[:1].isdigit():  # "12, 500" is not "12 500"
        return gap.strip(" ") == typed_gap.strip(" ")
    if old == new:
        return True
    sentence = _sentence_before(written, at)
    if old is Mark.QUESTION or (new is Mark.QUESTION and not _asks(sentence)):
        return False
    if not after.text:
        return True
    if new is Mark.NONE:
        return "\n" in gap or (old is Mark.PAUSE and after.word in ("but", "because"))
    if old is Mark.NONE and not _may_break(sentence, written[at : at + 2]):
        return False
    if max(old, new) is Mark.PAUSE or min(old, new) >= Mark.STOP:
        return True
    # A condition must stay in the sentence that it governs.
    return after.word not in english.CONDITIONS and not _has_open_condition(sentence)


def _sentence_before(written: list[Token], end: int) -> list[Token]:
    start = end - 1
    while not starts_sentence(written, start):
        start -= 1
    return written[start:end]


def _last_clause(sentence: list[Token]) -> list[str]:
    start = max(at for at, token in enumerate(sentence) if at == 0 or mark_of(token.gap))
    return [token.word for token in sentence[start:]]


def _may_break(sentence: list[Token], following: list[Token]) -> bool:
    clause = _last_clause(sentence)
    last = clause[-2] if clause[-1] == "that" and len(clause) > 1 else clause[-1]
    if last in english.UNFINISHED:
        return False
    if english.NEGATIONS.isdisjoint(clause) or following[0].word not in ("and", "or", "nor"):
        return True
    # "Do not cancel and refund it" forbids both, unless a new subject follows.
    return following[-1].word in english.SUBJECTS | english.DETERMINERS


def _has_open_condition(sentence: list[Token]) -> bool:
    words = [word for word in _last_clause(sentence) if word not in english.LEAD_INS]
    return bool(words) and words[0] in _OPEN_A_CONDITION and not _asks(sentence)


def _asks(sentence: list[Token]) -> bool:
    words = [token.word for token in sentence]
    starts = (at for at in range(len(words)) if starts_clause(sentence, at))
    return any(_opens_question([*words[at : at + 5], "", ""]) for at in starts)


def _opens_question(words: list[str]) -> bool:
    first, second, *rest = words
    if first in english.QUESTION_WORDS:  # but "when it comes, I will pay" asks nothing
        return second not in english.SUBJECTS | english.DETERMINERS
    if first not in english.AUXILIARIES:
        return first == "any"
    subject = rest[0] if second == "not" else second
    if first in ("do", "have"):  # "do it now", "have a look"
        return subject in _PERSONS
    return subject in english.SUBJECTS | english.DETERMINERS or subject.startswith(("some", "any"))
