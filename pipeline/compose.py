"""Fill the draft template. What goes into a slot is never read as template."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template

from knowledge.encodings import decode_undeclared
from knowledge.errors import InputError, reading
from knowledge.key_codes import PREFIX, is_key_code
from pipeline.reasons import NOTES, Reason

DEFAULT_TEMPLATE = Path(__file__).with_name("draft.txt")
SLOTS = ("name", "customer", "subject", "text", "facts", "suggestions", "notes")
_MAX_LISTED = 10
_REQUIRED = ("text", "facts")
_PARAGRAPH_BREAK = re.compile(r"\n(?:[ \t]*\n)+")


class DraftTemplate:
    """A paragraph whose slots are all empty is left out, heading and all."""

    def __init__(self, path: Path = DEFAULT_TEMPLATE) -> None:
        with reading(f"the template {path}"):
            source = decode_undeclared(path.read_bytes()).replace("\r\n", "\n").strip("\n")
        _check(Template(source), path)
        paragraphs = map(Template, _PARAGRAPH_BREAK.split(source))
        self._paragraphs = [(template, template.get_identifiers()) for template in paragraphs]
        headings = [
            r"[^\w\n]*+".join(["\n", *words, "$"])
            for template, slots in self._paragraphs
            for line in template.template.split("\n")
            if "facts" in slots and "$" not in line and (words := re.findall(r"\w+", line.lower()))
        ]
        self._fact_heading = re.compile("|".join(headings) or "(?!)", re.MULTILINE)

    def fill(self, slots: Mapping[str, str]) -> str:
        return "\n\n".join(
            template.substitute(slots)
            for template, used in self._paragraphs
            if not used or any(slots[slot] for slot in used)
        )

    def is_imitated_in(self, text: str) -> bool:
        """True if a customer's text could pass for our block of facts."""
        return self._fact_heading.search(f"\n{text.lower()}") is not None


def _check(template: Template, path: Path) -> None:
    if not template.is_valid():
        raise InputError(f"{path}: a $ begins a slot; write $$ for a dollar sign")
    used = template.get_identifiers()
    if unknown := [slot for slot in used if slot not in SLOTS]:
        raise InputError(f"{path}: there is no slot ${unknown[0]}; use ${', $'.join(SLOTS)}")
    if absent := [slot for slot in _REQUIRED if slot not in used]:
        raise InputError(f"{path}: the template needs the slot ${absent[0]}")


def list_facts(answers: Mapping[str, str]) -> str:
    return _list([f"{_label(key)}: {value}" for key, value in answers.items()])


def list_notes(findings: Mapping[Reason, bool | list[str]]) -> str:
    return _list(
        [
            NOTES[reason].format("" if isinstance(found, bool) else ", ".join(found[:_MAX_LISTED]))
            for reason, found in findings.items()
            if reason in NOTES
        ]
    )


def _list(lines: Sequence[str]) -> str:
    return "\n".join(f"* {line}" for line in lines)


def _label(key: str) -> str:
    if is_key_code(key):
        return f"Code {key[len(PREFIX) :]}"
    words = key.replace("_", " ")
    return words[:1].upper() + words[1:]
