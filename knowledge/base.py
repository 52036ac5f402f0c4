"""One version of the knowledge base, ready to be searched."""

from collections.abc import Collection, Sequence

from knowledge.faq import Entry
from knowledge.key_codes import KeyCodes, is_key_code
from knowledge.matching import LexicalMatcher
from knowledge.sample import fingerprint, sample_fingerprints


class KnowledgeBase:
    def __init__(self, entries: Sequence[Entry], never_matched: Collection[str] = ()) -> None:
        self._entries = {entry.key.casefold(): entry for entry in entries}
        self.key_codes = KeyCodes(entry.key for entry in entries)
        self.matcher = LexicalMatcher(
            [e for e in entries if not is_key_code(e.key) and e.key.casefold() not in never_matched]
        )
        self.sample_keys = [e.key for e in entries if fingerprint(e) in sample_fingerprints()]

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: str) -> Entry | None:
        return self._entries.get(key.casefold())

    @property
    def is_sample(self) -> bool:
        return len(self.sample_keys) == len(self)
