"""The words that mark noise, as read from markers.toml and compiled for all languages at once."""

import re
import tomllib
from pathlib import Path

_LANGUAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _phrases(kind: str) -> list[str]:
    entries = (language.get(kind, "").replace("\n", "|") for language in _LANGUAGES.values())
    phrases = {phrase.strip() for entry in entries for phrase in entry.split("|")} - {""}
    return sorted(phrases, key=lambda phrase: (-len(phrase), phrase))


def _any_of(kind: str) -> str:
    return "|".join(re.escape(phrase).replace(r"\*", ".{0,60}") for phrase in _phrases(kind))


def _as_words(*kinds: str) -> re.Pattern[str]:
    """Chinese and Japanese have no spaces, so only other letters continue a word."""
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{'|'.join(map(_any_of, kinds))})(?![a-zà-ÿа-я])")


# All are matched against lower-case text.
HEADER_LABELS = {
    label: kind for kind in ("from", "date", "to", "cc", "subject") for label in _phrases(kind)
}
FORM_LABELS = frozenset(_phrases("form_field"))
ORIGINAL_MESSAGE = re.compile(_any_of("original_message"))
FORWARDED_MESSAGE = re.compile(_any_of("forwarded_message"))
WROTE = _as_words("wrote")
ATTRIBUTION_OPENING = _as_words("attribution_opening")
ANSWERS_BELOW = _as_words("answers_below")
SEE_BELOW = _as_words("see_below")
SIGN_OFF = _as_words("sign_off")
CLIENT_FOOTER = re.compile(_any_of("client_footer"))
DEVICE = _as_words("device")
LIST_FOOTER = re.compile(_any_of("list_footer"))
DISCLAIMER = _phrases("disclaimer")
SPEAKER = _as_words("speaker")
SPOKEN = _as_words("speaker", "spoken")
CONTACT_LABEL = _as_words("contact_label")
ROLE = _as_words("role")
STREET = _as_words("street")
CONTACT_MATTERS = _as_words("contact_matters")
REFERENCE = _as_words("reference")
