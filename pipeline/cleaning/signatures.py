"""Signatures: the block below `-- `, or a name followed by ways to reach its bearer.

The sign-off stays, and so does a contact that the text asks us to use.
"""

import re
from collections.abc import Iterator

from accounts.addresses import Address
from pipeline.cleaning import markers
from pipeline.cleaning.noise import Lines, Noise
from pipeline.cleaning.shapes import Shape, is_personal, is_postscript, shape_of

_MAX_LINES = 20
_NAME_PART = re.compile(r"[^\W\d_]{2,}")
_EVIDENCE = (Shape.CONTACT, Shape.ONLINE, Shape.ROLE)


def mark_signatures(lines: Lines, end: int, writer: Address | None) -> None:
    own = lines.own(0, end)
    names = _names_of(writer)
    for passage in _last_passages(lines, own):
        passage = _without_postscript(lines, passage)
        signature = _delimited(lines, passage) or _undelimited(lines, passage, own[0], names)
        if signature and not _is_asked_for(lines, own, signature):
            for at in signature:
                if shape_of(lines.bare[at]) is not Shape.REFERENCE:
                    lines.mark(at, lines.next_filled(at + 1), Noise.SIGNATURE)


def _names_of(writer: Address | None) -> set[str]:
    if writer is None:
        return set()
    return set(_NAME_PART.findall(f"{writer.name} {writer.email.partition('@')[0]}".lower()))


def _last_passages(lines: Lines, own: list[int]) -> Iterator[list[int]]:
    """The runs of own lines where a signature can stand: above the history, and at the end."""
    passages: list[list[int]] = []
    for at in own:
        if not passages or True in lines.quoted[passages[-1][-1] : at]:
            passages.append([])
        passages[-1].append(at)
    yield from passages[:1] + passages[1:][-2:]


def _without_postscript(lines: Lines, passage: list[int]) -> list[int]:
    for position in range(max(1, len(passage) - 2 * _MAX_LINES), len(passage)):
        if is_postscript(lines.bare[passage[position]]):
            return passage[:position]
    return passage


def _delimited(lines: Lines, passage: list[int]) -> list[int]:
    tail = passage[-_MAX_LINES:]
    delimiters = [at for at in tail if lines.bare[at] == "--"]
    if not delimiters:
        return []
    # RFC 3676 §4.3 has the space. Without it, people also use two hyphens to part their topics.
    exact = [at for at in delimiters if lines.written[at] == "-- "]
    start = exact[0] if exact else delimiters[-1]
    below = tail[tail.index(start) + 1 :]
    shapes = [shape_of(lines.bare[at]) for at in below]
    if shapes and shapes[0] in (Shape.PROSE, Shape.FRAGMENT) and not _has_evidence(shapes):
        return []
    signature = [start]
    for at, shape in zip(below, shapes, strict=True):
        if shape is Shape.PROSE and (not exact or is_personal(lines.bare[at])):
            break
        signature.append(at)
    taken = shapes[: len(signature) - 1]
    if _has_evidence(taken) or set(shapes) <= {Shape.NAME, Shape.SIGN_OFF, Shape.RULE}:
        return signature
    return []


def _has_evidence(shapes: list[Shape]) -> bool:
    return any(shape in _EVIDENCE for shape in shapes)


def _undelimited(lines: Lines, passage: list[int], first_own: int, names: set[str]) -> list[int]:
    block: list[tuple[int, Shape]] = []
    above = None
    for at in reversed(passage[-_MAX_LINES:]):
        shape = shape_of(lines.bare[at])
        if shape in (Shape.PROSE, Shape.SIGN_OFF) or at == first_own:
            above = shape
            break
        block.insert(0, (at, shape))
    for position, (at, shape) in enumerate(block):
        shapes = [later for _, later in block[position:]]
        if not _has_evidence(shapes):
            break
        previous = lines.bare[lines.previous_filled(at)]
        if previous.endswith((":", "：")):
            break
        if shape in (Shape.NAME, Shape.ROLE):
            is_writer = not names.isdisjoint(_NAME_PART.findall(lines.bare[at].lower()))
            is_signed = above is Shape.SIGN_OFF and position == 0
            stands_apart = not lines.bare[at - 1] or (
                position and block[position - 1][1] is Shape.RULE
            )
            looks_the_part = (
                shape is Shape.NAME
                and stands_apart
                and not names
                and Shape.CONTACT in shapes
                and Shape.ROLE in shapes
            )
            if (is_writer or is_signed or looks_the_part) and shapes.count(Shape.FRAGMENT) <= 3:
                while position and block[position - 1][1] is Shape.RULE:
                    position -= 1
                return [number for number, _ in block[position:]]
    return []


def _is_asked_for(lines: Lines, own: list[int], signature: list[int]) -> bool:
    said = lines.text_of([at for at in own if at < signature[0]][-30:])[-3000:]
    return markers.CONTACT_MATTERS.search(said.lower()) is not None
