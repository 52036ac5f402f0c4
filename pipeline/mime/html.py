"""Turn HTML into the text that its reader sees. Quoted mail gets `>` marks, as in plain text."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pipeline.mime.part import TooComplexError

MAX_NESTING = 3000  # the HTML5 algorithm is quadratic in it
MAX_TAGS = 400_000

_UNSEEN = frozenset(("head", "title", "style", "script", "template", "xml", "svg", "iframe"))
_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "ul", "ol"))
_LINES = _PARAGRAPHS | {
    *("div", "li", "tr", "table", "dl", "dt", "dd", "hr", "address", "section", "article"),
    *("header", "footer", "center", "form", "fieldset", "caption", "figure", "option", "summary"),
}
_CLOSED_BY_THE_NEXT = frozenset(
    ("br", "hr", "img", "meta", "link", "input", "col", "wbr", "area", "p", "li", "td", "tr", "th")
)
_TAG = re.compile(r"<(/?)([a-z][^\s/<>]{0,40})", re.IGNORECASE)
_HIDING_STYLE = re.compile(
    r"(?:^|;)(?:display:none|visibility:hidden|mso-hide:all|opacity:0*\.?0+)(?:;|!|$)"
)
_NO_HEIGHT = re.compile(r"(?:^|;)(?:max-)?(?:height|width):0[a-z]*(?:;|!|$)")
_FONT_SIZE = re.compile(r"(?:^|;)font-size:([\d.]*)([a-z%-]*)")
_HIDING_RULE = re.compile(r"(?:^|(?<=\}))([^{}@]{1,300})\{([^{}]{1,1000})\}")
_MEDIA_BLOCK = re.compile(r"@[^{};@]{0,200}\{(?:[^{}@]*+\{[^{}@]*+\})*+\s*+\}")
_SIMPLE_SELECTOR = re.compile(r"[a-z]*([.#][\w-]+)")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_MAX_QUOTE_MARKS = 10


def html_to_text(html: str) -> str:
    _refuse_extremes(html)
    tree = LexborHTMLParser(html.encode(errors="replace"))
    page = _Page(_hidden_by_style_sheets(tree))
    # A stack instead of recursion. An entry with a state closes its element.
    pending: list[tuple[LexborNode, _State | None]] = [(tree.body, None)] if tree.body else []
    while pending:
        node, outer = pending.pop()
        if outer is not None:
            page.close(node, outer)
        elif node.is_text_node:
            page.write(node.text_content or "")
        elif node.is_element_node and (outer := page.open(node)) is not None:
            pending.append((node, outer))
            pending += [(child, None) for child in reversed(list(node.iter(include_text=True)))]
    return page.finish()


def _refuse_extremes(html: str) -> None:
    if (tags := html.count("<")) <= MAX_NESTING:
        return
    if tags > MAX_TAGS:
        raise TooComplexError
    unclosed: Counter[str] = Counter()
    depth = 0
    for closing, name in _TAG.findall(html):
        if (name := name.lower()) not in _CLOSED_BY_THE_NEXT and (not closing or unclosed[name]):
            step = -1 if closing else 1
            unclosed[name] += step
            if (depth := depth + step) > MAX_NESTING:
                raise TooComplexError


def _hides(style: str) -> bool:
    return bool(
        _HIDING_STYLE.search(style) or ("overflow:hidden" in style and _NO_HEIGHT.search(style))
    )


def _hidden_by_style_sheets(tree: LexborHTMLParser) -> set[str]:
    """`.class` and `#id` selectors that hide on every screen."""
    hidden = set()
    for sheet in tree.tags("style"):
        rules = _MEDIA_BLOCK.sub("", sheet.text().lower().replace("<!--", ""))
        for selectors, style in _HIDING_RULE.findall(rules):
            if _hides("".join(style.split())):
                simple = (_SIMPLE_SELECTOR.fullmatch(one.strip()) for one in selectors.split(","))
                hidden |= {selector[1] for selector in simple if selector}
    return hidden


class _State:
    """What an element passes down to its children."""

    __slots__ = ("is_quote_container", "item", "preformatted", "quotes", "start", "tiny")

    def __init__(self, outer: "_State | None" = None) -> None:
        self.quotes: int = outer.quotes if outer else 0
        self.preformatted: bool = outer.preformatted if outer else False
        self.tiny: bool = outer.tiny if outer else False
        self.is_quote_container: bool = outer.is_quote_container if outer else False
        self.item: int | None = None  # the last number used, in an ordered list
        self.start = 0


class _Page:
    def __init__(self, hidden: set[str]) -> None:
        self._hidden = hidden
        self._state = _State()
        self._lines: list[str] = []
        self._line: list[str] = []
        self._bullet = ""  # waits for the item's first text

    def open(self, node: LexborNode) -> _State | None:
        """The state to go back to, or None if the element shows nothing."""
        tag, attributes = node.tag, node.attributes
        style = "".join((attributes.get("style") or "").lower().split())
        classes = (attributes.get("class") or "").lower().split()
        if tag in _UNSEEN or "hidden" in attributes or (style and _hides(style)):
            return None
        if self._hidden and not self._hidden.isdisjoint(
            [f"#{attributes.get('id')}".lower(), *(f".{name}" for name in classes)]
        ):
            return None
        if tag == "br":
            self._end_line(even_if_empty=True)
            return None
        if tag == "img":
            alternative = attributes.get("alt") or ""
            self.write(
                "" if alternative.isascii() or len(alternative) > 8 else alternative
            )  # emoji
            return None
        if tag in _LINES:
            self._end_line()
        outer, state = self._state, _State(self._state)
        self._state, state.start = state, len(self._line)
        if size := _FONT_SIZE.search(style):  # layouts set 0 outside and a real size inside
            state.tiny = size[1] != "" and (
                not size[1].strip("0.") or (size[1] == "1" and size[2] in ("px", "pt"))
            )
        state.preformatted |= tag == "pre" or "white-space:pre" in style
        state.is_quote_container |= any(name.endswith(("_quote", "_quoted")) for name in classes)
        # A bare blockquote is as often the customer's own indentation.
        if tag == "blockquote" and (
            attributes.get("type") == "cite" or state.is_quote_container or "border-left" in style
        ):
            state.quotes += 1
        elif tag == "ol":
            state.item = 0
        elif tag == "li":
            outer.item = None if outer.item is None else outer.item + 1
            self._bullet = f"{outer.item}. " if outer.item else "- "
        elif tag in ("td", "th") and self._line:
            self._line.append(" ")
        return outer

    def close(self, node: LexborNode, outer: _State) -> None:
        tag = node.tag
        if tag == "a" and not self._state.tiny:
            self._write_target(node.attributes.get("href") or "")
        elif tag in _LINES:
            self._end_line()
            spaced = tag in _PARAGRAPHS and "Mso" not in (node.attributes.get("class") or "")
            if spaced and self._lines and self._lines[-1].strip("> "):
                self._state = outer
                self._end_line(even_if_empty=True)
        self._state = outer

    def write(self, text: str) -> None:
        if self._state.tiny:
            return
        if self._state.preformatted:
            *whole_lines, text = text.split("\n")
            for line in whole_lines:
                self._line.append(line)
                self._end_line(even_if_empty=True)
        else:
            text = _SPACES.sub(" ", text)
            if not self._line or self._line[-1].endswith(" "):
                text = text.lstrip(" ")
        if text:
            self._line.append(text)

    def finish(self) -> str:
        self._end_line()
        return "\n".join(self._lines).strip("\n")

    def _write_target(self, target: str) -> None:
        scheme, _, rest = target.strip().partition(":")
        shown = "".join(self._line[self._state.start :])
        if scheme.lower() in ("http", "https", "ftp", "mailto") and rest.strip("/") not in shown:
            self.write(f" <{target.strip()}>")

    def _end_line(self, even_if_empty: bool = False) -> None:
        if self._line or even_if_empty:
            marks = "> " * min(self._state.quotes, _MAX_QUOTE_MARKS)
            self._lines.append(marks + self._bullet + "".join(self._line).replace("\xa0", " "))
            self._line, self._bullet = [], ""
