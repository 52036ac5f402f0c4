"""The text of an RTF body, or the HTML that Outlook wrapped in it (MS-OXRTFEX), in one pass.

striprtf would do the first, but its patterns are worse than linear.
"""

import re
from dataclasses import dataclass, replace

from pipeline.mime.charsets import decode_text
from pipeline.mime.html import STRUCK_MARK

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,9})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL
)
_NOT_TEXT = frozenset(
    (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"object", b"header", b"footer")
)
_CHARACTERS = {
    **dict.fromkeys((b"par", b"line", b"row", b"page", b"sect", b"\n", b"\r"), "\n"),
    **dict.fromkeys((b"tab", b"cell", b"nestcell"), "\t"),
    **dict.fromkeys((b"~", b"emspace", b"enspace"), " "),
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
    b"bullet": "•",
    b"endash": "–",
    b"emdash": "—",
    b"_": "-",
    b"\\": "\\",
    b"{": "{",
    b"}": "}",
}
_LINK = re.compile(r'HYPERLINK\s++"?((?:https?|ftp|mailto):[^"\s]++)', re.IGNORECASE)
_FONT_CODE_PAGES = {0: 1252, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254}
_FONT_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}


@dataclass(slots=True)
class _Group:
    skipped: bool = False
    hidden: bool = False
    struck: bool = False
    is_instruction: bool = False  # of a field, such as a link
    font: int = 0
    stand_ins: int = 1  # characters after \u for readers without Unicode


class _Reader:
    def __init__(self, is_html: bool) -> None:
        self.is_html = is_html
        self.groups = [_Group()]
        self.pieces: list[str] = []
        self.undecoded = bytearray()
        self.code_page = 1252
        self.font_pages: dict[int, int] = {}
        self.to_drop = 0
        self.is_striking = False
        self.instructions = bytearray()
        self.line_start = 0

    def add(self, text: str, struck: bool) -> None:
        if struck != self.is_striking:
            self.pieces.append(STRUCK_MARK)
            self.is_striking = struck
        self.pieces.append(text)

    def add_bytes(self, data: bytes) -> None:
        data, self.to_drop = data[self.to_drop :], max(0, self.to_drop - len(data))
        group = self.groups[-1]
        if group.is_instruction:
            self.instructions += b"" if group.hidden else data
        elif not group.skipped and not group.hidden:
            self.undecoded += data

    def end_line(self, ending: str) -> None:
        """The links' targets come last, so that none splits a word, which may be a secret."""
        self.add("", struck=False)
        if self.instructions:
            shown = set(map(_bare, "".join(self.pieces[self.line_start :]).split()))
            links = dict.fromkeys(_LINK.findall(decode_text(bytes(self.instructions))))
            self.pieces += [f" <{link}>" for link in links if _bare(link) not in shown]
            self.instructions.clear()
        self.pieces.append(ending)
        self.line_start = len(self.pieces)

    def flush(self) -> None:
        if self.undecoded:
            group = self.groups[-1]
            page = self.font_pages.get(group.font, self.code_page)
            self.add(decode_text(bytes(self.undecoded), f"cp{page}"), group.struck)
            self.undecoded.clear()

    def control(self, word: bytes, number: int | None) -> None:
        group, text = self.groups[-1], _CHARACTERS.get(word, "")
        if word == b"*" or word in _NOT_TEXT:
            group.skipped = True
        elif word == b"fldinst" and not self.is_html:
            group.is_instruction = group.skipped = True
            self.instructions += b" "
        elif word == b"htmltag" and self.is_html:
            group.skipped = group.hidden = False
        elif word == b"v" or (word == b"htmlrtf" and self.is_html):
            group.hidden = number != 0
        elif word == b"plain" and not self.is_html:
            group.hidden, group.struck, group.font = False, False, 0
        elif word in (b"strike", b"striked", b"deleted") and not self.is_html:
            group.struck = number != 0
        elif number is None:
            pass
        elif word == b"u":
            text, self.to_drop = chr(number % 0x10000), group.stand_ins
        elif word == b"uc":
            group.stand_ins = max(0, number)
        elif word == b"f":
            group.font = number
        elif word == b"ansicpg":
            self.code_page = number
        elif word == b"fcharset" and number in _FONT_CODE_PAGES:
            self.font_pages[group.font] = _FONT_CODE_PAGES[number]
        if not text or group.skipped or group.hidden:
            return
        if text == "\n":
            self.end_line(text)
        else:
            self.add(text, group.struck)


def _bare(link: str) -> str:
    return link.split(":", 1)[-1].strip("/<>().,;!?")


def read_rtf(rtf: bytes) -> tuple[str, bool]:
    """The content, and whether it is HTML."""
    reader = _Reader(is_html=b"\\fromhtml" in rtf[:200])
    for token in _TOKEN.finditer(rtf.rstrip(b"\0")):
        word, number, hexadecimal, symbol, brace, plain = token.groups()
        if plain or hexadecimal:
            reader.add_bytes(plain or bytes([int(hexadecimal, 16)]))
            continue
        reader.flush()
        if brace == b"{":
            reader.groups.append(replace(reader.groups[-1]))
        elif brace is None:
            reader.control(word or symbol, int(number) if number else None)
        elif len(reader.groups) > 1:
            reader.groups.pop()
    reader.flush()
    reader.end_line("")
    text = "".join(reader.pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text, reader.is_html
