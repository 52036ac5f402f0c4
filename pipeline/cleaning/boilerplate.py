"""What programs and lawyers append: client footers, list footers and disclaimers."""

from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from pipeline.cleaning import markers
from pipeline.cleaning.noise import Lines, Noise
from pipeline.cleaning.shapes import is_rule

_DISCLAIMER_PHRASES = AhoCorasick(
    markers.DISCLAIMER, MatchKind.LeftmostLongest, implementation=Implementation.DFA
)
_DISCLAIMER_EVIDENCE = 4  # different phrases in one paragraph
_FOOTER_LINES = 10


def mark_boilerplate(lines: Lines, end: int) -> None:
    own = lines.own(0, end)
    text = lines.text_of(own).lower()  # most mails have none of this, and one look tells
    if markers.CLIENT_FOOTER.search(text):
        for at in own:
            if len(lines.bare[at]) < 130 and _is_client_footer(lines.bare[at]):
                lines.mark(at, at + 1, Noise.FOOTER)
    # The first paragraph is the writer's, whatever it sounds like.
    if _sounds_like_a_disclaimer(text):
        for paragraph in list(_paragraphs(lines, own))[1:]:
            _mark_disclaimer(lines, paragraph)
    if markers.LIST_FOOTER.search(text):
        _mark_list_footers(lines, list(_paragraphs(lines, own))[1:])


def _paragraphs(lines: Lines, own: list[int]) -> Iterator[list[int]]:
    """A rule begins a new one, as an empty line does."""
    paragraph: list[int] = []
    for at in own:
        if paragraph and (at != paragraph[-1] + 1 or is_rule(lines.bare[at])):
            yield paragraph
            paragraph = []
        paragraph.append(at)
    if paragraph:
        yield paragraph


def _is_client_footer(line: str) -> bool:
    line = line.lower().strip("-_*[( ")
    opening = markers.CLIENT_FOOTER.match(line)
    if opening is None:
        return False
    rest = line[opening.end() :].partition("<http")[0]
    device = markers.DEVICE.search(line)
    # "Sent from my phone, the photos never arrive" goes on to say something.
    return device is not None and len(rest.split()) <= 8 and "," not in rest and "?" not in rest


def _mark_list_footers(lines: Lines, paragraphs: list[list[int]]) -> None:
    """From the end upwards, block by block, until one is not a footer."""
    block: list[int] = []
    for paragraph in reversed(paragraphs):
        block = [at for at in paragraph if not lines.noise[at]] + block
        if not block or all(is_rule(lines.bare[at]) for at in block):
            continue
        text = lines.text_of(block[: _FOOTER_LINES + 1])[:2000].lower()
        if len(block) > _FOOTER_LINES or markers.SPEAKER.search(text):
            return
        is_ruled = is_rule(lines.bare[block[0]])
        opens_like_one = len(block) <= len(paragraph) + 1 and markers.LIST_FOOTER.match(text)
        if opens_like_one or (
            is_ruled and markers.LIST_FOOTER.search(lines.text_of(block[:5]).lower())
        ):
            for at in block:
                lines.mark(at, at + 1, Noise.FOOTER)
            block = []
        elif is_ruled:
            return


def _sounds_like_a_disclaimer(text: str) -> bool:
    return len(set(_DISCLAIMER_PHRASES.find_matches_as_strings(text))) >= _DISCLAIMER_EVIDENCE


def _mark_disclaimer(lines: Lines, paragraph: list[int]) -> None:
    if len(paragraph) > 40 or len(text := lines.text_of(paragraph).lower()) > 4000:
        return
    if _sounds_like_a_disclaimer(text) and "?" not in text and not markers.SPEAKER.search(text):
        lines.mark(_disclaimer_start(lines, paragraph), paragraph[-1] + 1, Noise.DISCLAIMER)


def _disclaimer_start(lines: Lines, paragraph: list[int]) -> int:
    """The writer's last line may stand right above it."""
    for at in paragraph:
        line = lines.bare[at]
        if is_rule(line) or _DISCLAIMER_PHRASES.find_matches_as_strings(line.lower()):
            return at
    return paragraph[-1]
