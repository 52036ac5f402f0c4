"""Cut a mail into paragraphs of sentences, without the courtesies around them.

A greeting and a name in the same vector as the question cost nine points of accuracy.
"""

import re

_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+(?:\n|(?:[-*•]|\d{1,2}[.)]) )")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_WORD = re.compile(r"[^\W\d_]+")
_GREETINGS = """
hi hello hey dear morning afternoon evening greetings hallo geehrte geehrter bonjour hola 你好 您好
"""
_SIGN_OFFS = """
thanks thank thx regards best sincerely cheers wishes yours grüße grüßen danke cordialement merci
saludos gracias 谢谢
"""
_PLEASANTRIES = """
hope hoping sorry apologies bother bothering trouble disturb question questions query enquiry
inquiry help appreciate appreciated grateful advise hearing assistance assist concern
"""
_SMALL_WORDS = """
a an the i m am is are re we you your me us my our it this that to for in of or and with from so all
very much many lot again everyone there team support sir sirs madam good great nice lovely day week
kind warm kindly faithfully truly well doing finds find mail email message have having got quick
small short just one two three few couple another please can could would be any really advance
ahead time look looking forward soon reply response need some if whom may ask wanted had
sehr damen und herren mit freundlichen viele vielen dank guten tag
"""
_SIGN_OFF = frozenset(_SIGN_OFFS.split())
_SALUTE = _SIGN_OFF.union(_GREETINGS.split())
_COURTESY = _SALUTE.union(_PLEASANTRIES.split())
_EMPTY = _COURTESY.union(_SMALL_WORDS.split())
_LONGEST_NAME = 4  # words


def paragraphs_of(text: str) -> list[list[str]]:
    paragraphs = []
    for block in _PARAGRAPH_BREAK.split(text):
        sentences = _SENTENCE_BREAK.split(" ".join(_without_salutes(block.split("\n"))))
        if kept := [s.strip() for s in sentences if _says_something(s)]:
            paragraphs.append(kept)
    return paragraphs


def _without_salutes(lines: list[str]) -> list[str]:
    """Such a line has no full stop to end it, and a name may follow a sign-off on the next."""
    kept, is_signed = [], False
    for line in lines:
        words = _WORD.findall(line)
        opening = {word.lower() for word in words[:3]}
        rest = [word for word in words if word.lower() not in _EMPTY]
        only_names = len(rest) <= _LONGEST_NAME and all(map(str.istitle, rest)) and "?" not in line
        is_signed = only_names and (is_signed or not _SIGN_OFF.isdisjoint(opening))
        if not is_signed and not (only_names and opening & _SALUTE):
            kept.append(line)
    return kept


def _says_something(sentence: str) -> bool:
    words = set(_WORD.findall(sentence.lower()))
    return bool(words) and not (words <= _EMPTY and words & _COURTESY)
