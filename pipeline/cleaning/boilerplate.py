"""What programs and lawyers append: client footers, list footers and disclaimers."""

from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from pipeline.cleaning import markers
from pipeline.cleaning.noise import Lines, Noise
from pipeline.cleaning.shapes import is_rule

_DISCLAIMER_PHRASES = AhoCorasick(markers.DISCLAIMER, MatchKind.LeftmostLongest)
_DISCLAIMER_EVIDENCE = 4  # different phrases in one paragraph
_LAST_PARAGRAPHS = 30


def mark_boilerplate(lines: Lines, end: int) -> None:
    # The first paragraph is the writer's, whatever it sounds like.
    for number, paragraph in enumerate(_paragraphs(lines, end)):
        for at in paragraph:
            if len(lines.bare[at]) < 90 and _is_client_footer(lines.bare[at]):
                lines.mark(at, at + 1, Noise.FOOTER)
        if number:
            _mark_paragraph(lines, paragraph)


def _paragraphs(lines: Lines, end: int) -> Iterator[list[int]]:
    """A rule begins a new one, as an empty line does."""
    paragraph: list[int] = []
    for at in lines.own(0, end):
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


def _mark_paragraph(lines: Lines, paragraph: list[int]) -> None:
    if len(paragraph) > 40 or len(text := lines.text_of(paragraph).lower()) > 4000:
        return
    first, end = paragraph[0], paragraph[-1] + 1
    if len(set(_DISCLAIMER_PHRASES.find_matches_as_strings(text))) >= _DISCLAIMER_EVIDENCE:
        if "?" not in text and not markers.SPEAKER.search(text):
            lines.mark(_disclaimer_start(lines, paragraph), end, Noise.DISCLAIMER)
    elif len(paragraph) <= 8:
        find = (
            markers.LIST_FOOTER.search if is_rule(lines.bare[first]) else markers.LIST_FOOTER.match
        )
        if find(text) and not markers.SPEAKER.search(text):
            lines.mark(first, end, Noise.FOOTER)


def _disclaimer_start(lines: Lines, paragraph: list[int]) -> int:
    """The writer's last line may stand right above it."""
    for at in paragraph:
        line = lines.bare[at]
        if is_rule(line) or _DISCLAIMER_PHRASES.find_matches_as_strings(line.lower()):
            return at
    return paragraph[-1]
