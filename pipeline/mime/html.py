"""Turn HTML into the text that its reader sees. Quoted mail gets `>` marks, as in plain text."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pipeline.mime.html_limits import refuse_extremes
from pipeline.mime.visibility import DEFAULT_LOOK, Look, Styles

_UNSEEN = frozenset(("head", "title", "style", "script", "template", "xml", "svg", "iframe"))
_PARAGRAPHS = frozenset(("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "ul", "ol"))
_LINES = _PARAGRAPHS | {
    *("div", "li", "tr", "table", "dl", "dt", "dd", "hr", "address", "section", "article"),
    *("header", "footer", "center", "form", "fieldset", "caption", "figure", "option", "summary"),
}
_STRUCK = ("s", "strike", "del")
_REST_OF_WORD = re.compile(r"[A-Za-z0-9_-]*")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_MAX_QUOTE_MARKS = 10


def render_html(html: str) -> tuple[str, bool]:
    """The visible text, and whether there is hidden text as well."""
    refuse_extremes(html)
    tree = LexborHTMLParser(html.encode(errors="replace"))
    page = _Page(Styles(sheet.text() for sheet in tree.tags("style")))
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
    return page.finish(), page.hides_text


@dataclass(slots=True)
class _State:
    """What an element passes down to its children, and two things that it keeps to itself."""

    look: Look = DEFAULT_LOOK
    quotes: int = 0
    preformatted: bool = False
    is_quote_container: bool = False
    item: int | None = None  # the last number used, in an ordered list
    start: int = 0  # where its text begins in the line


class _Page:
    def __init__(self, styles: Styles) -> None:
        self.hides_text = False
        self._styles = styles
        self._state = _State()
        self._lines: list[str] = []
        self._line: list[str] = []
        self._targets: list[str] = []  # wait for the end of a word, which may be a secret
        self._bullet = ""  # waits for the item's first text

    def open(self, node: LexborNode) -> _State | None:
        """The state to go back to, or None if the element shows nothing."""
        tag, attributes = node.tag, node.attributes
        style = "".join((attributes.get("style") or "").lower().split())
        classes = (attributes.get("class") or "").lower().split()
        if tag in _UNSEEN:
            return None
        outer = self._state
        look = (
            self._styles.look_of(tag or "", attributes, style, outer.look)
            if attributes
            else outer.look
        )
        if look is None:
            self.hides_text = self.hides_text or any(map(str.isalnum, node.text()))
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
        state = _State(look, outer.quotes, outer.preformatted, outer.is_quote_container)
        self._state, state.start = state, len(self._line)
        state.preformatted |= tag == "pre" or "white-space:pre" in style
        state.is_quote_container |= any(name.endswith(("_quote", "_quoted")) for name in classes)
        # A bare blockquote is as often the customer's own indentation.
        if tag == "blockquote" and (
            attributes.get("type") == "cite" or state.is_quote_container or "border-left" in style
        ):
            state.quotes += 1
        elif tag == "ol":
            first = attributes.get("start") or ""
            state.item = int(first) - 1 if first.isdecimal() and len(first) < 9 else 0
        elif tag in _STRUCK:
            self.write("~~")  # or "<s>5</s>2 lamps" would read "52 lamps"
        elif tag == "li":
            outer.item = None if outer.item is None else outer.item + 1
            self._bullet = f"{outer.item}. " if outer.item else "- "
        elif tag in ("td", "th") and self._line:
            self._line.append(" ")
        return outer

    def close(self, node: LexborNode, outer: _State) -> None:
        tag = node.tag
        if tag == "a" and self._state.look.is_legible:
            self._write_target(node.attributes.get("href") or "")
        elif tag in _STRUCK:
            self.write("~~")
        elif tag in _LINES:
            self._end_line()
            spaced = tag in _PARAGRAPHS and "Mso" not in (node.attributes.get("class") or "")
            if spaced and self._lines and self._lines[-1].strip("> "):
                self._state = outer
                self._end_line(even_if_empty=True)
        self._state = outer

    def write(self, text: str) -> None:
        if not self._state.look.is_legible:
            self.hides_text = self.hides_text or any(map(str.isalnum, text))
            return
        if self._targets and (word := _REST_OF_WORD.match(text)) and word.end() < len(text):
            self._line += [word[0], *self._targets]
            text, self._targets = text[word.end() :], []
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
        while self._lines and not self._lines[-1].strip("> "):
            self._lines.pop()
        return "\n".join(self._lines).strip("\n")

    def _write_target(self, target: str) -> None:
        scheme, _, rest = target.strip().partition(":")
        shown = "".join(self._line[self._state.start : self._state.start + 50])
        if scheme.lower() in ("http", "https", "ftp", "mailto") and rest.strip("/") not in shown:
            self._targets += [f" <{target.strip()}>"]

    def _end_line(self, even_if_empty: bool = False) -> None:
        self._line, self._targets = self._line + self._targets, []
        if self._line or even_if_empty:
            marks = "> " * min(self._state.quotes, _MAX_QUOTE_MARKS)
            self._lines.append(marks + self._bullet + "".join(self._line).replace("\xa0", " "))
            self._line, self._bullet = [], ""
