"""The account sheet: who has which keys."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from accounts.addresses import parse_addresses
from accounts.secrets import LONG_SECRET, Secrets
from knowledge.errors import InputError
from knowledge.tables import Column, read_tables

log = logging.getLogger(__name__)

_COLUMNS = (
    Column("email", ("email address", "customer email", "mail", "邮箱", "电子邮件"), required=True),
    Column("regular_key", ("account key", "account regular key", "regular keys", "regular")),
    Column("secret_key", ("secret", "account secret key", "secret keys", "account secret", "密钥")),
    Column("name", ("customer name", "full name", "customer", "姓名")),
)
_NO_VALUE = frozenset(("-", "–", "—", "n/a", "#n/a", "none", "null"))


@dataclass(frozen=True, slots=True)
class Account:
    email: str
    regular_key: str = ""
    secret_key: str = field(default="", repr=False)
    name: str = ""


class AccountBook:
    def __init__(self, accounts: Iterable[Account] = (), ownerless: Iterable[str] = ()) -> None:
        self._accounts = {account.email.lower(): account for account in accounts}
        self.secrets = Secrets([*(a.secret_key for a in self._accounts.values()), *ownerless])

    def __len__(self) -> int:
        return len(self._accounts)

    def get(self, email: str) -> Account | None:
        return self._accounts.get(email.lower())


def read_accounts(path: Path) -> AccountBook:
    """A row without a usable address is no account, but its secret is masked all the same."""
    accounts: dict[str, Account] = {}
    ownerless = []
    for table in read_tables(path, _COLUMNS):
        _refuse_unread_secrets(path, table.headings)
        for row in table.rows:
            cells = {k: "" if v.lower() in _NO_VALUE else v for k, v in row.checked().items()}
            addresses = parse_addresses(cells["email"])
            if not addresses:
                ownerless.append(cells["secret_key"])
            for name, email in addresses:
                new = Account(
                    email, cells["regular_key"], cells["secret_key"], cells["name"] or name
                )
                old = accounts.setdefault(email.lower(), new)
                if (old.regular_key, old.secret_key) != (new.regular_key, new.secret_key):
                    raise InputError(f"{row.where}: an earlier row gives this address other keys")
    book = AccountBook(accounts.values(), ownerless)
    if book.secrets.short_count:
        log.warning(
            "%s: %d secret keys have fewer than %d letters and digits; "
            "any word or number that equals one is masked too",
            *(path, book.secrets.short_count, LONG_SECRET),
        )
    return book


def _refuse_unread_secrets(path: Path, headings: list[str]) -> None:
    """A heading that we nearly know would leave every secret unmasked, and nobody would notice."""
    if _COLUMNS[2].positions_in(headings):
        return
    for heading in headings:
        if "secret" in heading.lower().replace("secretar", ""):
            raise InputError(f"{path}: if {heading!r} holds the secret keys, name it secret_key")
