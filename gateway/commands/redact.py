"""preclean redact"""

import json
import sys
from pathlib import Path

import click

from gateway.commands.common import config_option
from knowledge.errors import InputError, reading


@click.command(short_help="Mask the personal data in text.")
@click.argument(
    "file",
    default="-",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option("--jsonl", is_flag=True, help='Read and print one {"text": "..."} a line.')
@config_option
def redact(file: Path, jsonl: bool) -> None:
    """Print FILE, or standard input, with [PERSON], [PHONE] and the like for personal data.

    With --jsonl, other fields of a line are left out. No redactor finds everything.

    \b
    Examples:
      echo "Call Ines Okafor on 202-555-0143 about RO 410066" | preclean redact
      preclean redact --jsonl notes.jsonl
    """
    from accounts import redaction

    source = "standard input" if str(file) == "-" else click.format_filename(file)
    content = _read(file, source)
    for text in _texts(content, source) if jsonl else [content]:
        redacted = redaction.redact(text)
        # Without `color`, click strips what looks like an escape code, and a mask's "[" with it.
        click.echo(json.dumps({"text": redacted}) if jsonl else redacted, nl=jsonl, color=True)


def _read(file: Path, source: str) -> str:
    from knowledge.encodings import decode_undeclared

    with reading(source):
        content = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    text = decode_undeclared(content)
    if "\0" in text or text.startswith("%PDF"):
        raise InputError(f"{source} is not text; save it as plain text or JSONL")
    return text


def _texts(content: str, source: str) -> list[str]:
    """All are read before any is printed, so that a bad line leaves no half result."""
    lines = enumerate(content.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    return [_text(line, f"{source}, line {number}") for number, line in lines if line.strip()]


def _text(line: str, place: str) -> str:
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
        raise InputError(
            f'{place} is not JSON ({cause}); write one {{"text": "..."}} a line'
        ) from None
    if not isinstance(record, dict) or "text" not in record:
        raise InputError(f'{place} is not an object with the field "text"')
    if not isinstance(text := record["text"], str):
        raise InputError(f'{place}: "text" must be a string')
    return text
