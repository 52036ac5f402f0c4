"""The only kind of text that an index or an outside model is given."""

from typing import NewType

# Made by `accounts.redaction`, and by the store when it reads back what it was given.
Redacted = NewType("Redacted", str)
