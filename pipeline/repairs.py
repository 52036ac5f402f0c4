"""A proven sender's own repair orders, as facts for the draft.

The only way in is the sender's address, so no wording of a mail can reach another's order.
"""

import logging
import re
import time

from accounts.orders.people import by_email
from accounts.orders.vault import Vault, are_one_person
from knowledge.errors import InputError
from knowledge.orders.keys import code_key, ro_key, tenant_key
from knowledge.orders.lookups import Lookups, all_tenants
from knowledge.orders.records import Order, Scope, Selection
from knowledge.phrases import Phrases
from pipeline.facts import REPAIR_PREFIX, Repairs
from pipeline.questions.audit import Trail
from pipeline.questions.store import open_store
from pipeline.questions.summary import describe
from pipeline.settings import OrderSettings

log = logging.getLogger(__name__)

_MOST_ORDERS, _MOST_READ = 3, 200
_REST_SECONDS = 30  # after a failure, so that a dead server does not slow every mail
_ABOUT_A_REPAIR = Phrases(
    re.split(
        r"[|\n]",
        """my repair|our repair|the repair|my repairs|the repairs|repair order|repair status|ro
work order|service order|for repair|for repairs|for service|for a service
for its service|in repair|my service|last service|service history|repair bill
repair invoice|being repaired|been repaired|you repaired|you fixed|you serviced
you replaced|repaired yet|fixed yet|ready yet|your workshop|the workshop|your garage
dropped off|dropped it off|dropped my * off|is my * ready|will my * be ready
is the car ready|pick up my car|pick my car up|collect my car|status of my car
work done on|reparatur|werkstatt|réparation|reparación|riparazione|维修|修好|工单|修理""",
    )
)
_NAMED = re.compile(
    r"(?i)(?:\b(?:r[./]?o\.?|(?:repair|work|service) order|repair(?= ?(?:#|no|number)))|工单号?)"
    r"(?: ?(?:number|no\.?|nr\.?|is|[#:-]))*+ ?((?:[a-z]{1,3}-?)?\d[a-z\d-]{1,20})(?<!-)"
)
_NUMBER = re.compile(r"(?<![\w$€£.,-])[A-Za-z]{0,3}-?\d[A-Za-z\d-]{3,20}")


class RepairFacts:
    def __init__(self, settings: OrderSettings) -> None:
        self.problem: str | None = None
        self._database, self._key = open_store(settings)
        self._settings, self._resting_until = settings, 0.0

    def close(self) -> None:
        self._database.close()

    def for_mail(self, text: str, proven_sender: str | None) -> Repairs:
        named = list(dict.fromkeys(_NAMED.findall(text)))[:10]
        if not named and not _ABOUT_A_REPAIR.search(" ".join(text.lower().split())):
            return Repairs()
        if not proven_sender:
            return Repairs(is_asked=True)
        if time.monotonic() < self._resting_until:
            return Repairs(is_asked=True, failed=True)
        try:
            repairs = self._look_up(proven_sender, named, _NUMBER.findall(text))
        except InputError as error:
            if str(error) != self.problem:
                log.warning("drafts go on without repair orders: %s", error)
            self.problem, self._resting_until = str(error), time.monotonic() + _REST_SECONDS
            return Repairs(is_asked=True, failed=True)
        self.problem = None
        return repairs

    def _look_up(self, sender: str, named: list[str], numbers: list[str]) -> Repairs:
        with self._database.reading() as connection:
            tenants = tuple(map(tenant_key, self._settings.mail_tenants))
            scope = Scope(tenants) if tenants else all_tenants(connection)
            vault, lookups = Vault(connection, self._key), Lookups(connection, scope)
            entries = vault.find(scope, [by_email(sender)])
            if len(entries) > _MOST_READ or not are_one_person(vault.open(entries)):
                entries = set()
            own = Selection(customers=tuple(entries))
            wanted = Selection(customers=tuple(entries), ro_numbers=(*named, *numbers[:50]))
            ids = lookups.ids(wanted, _MOST_ORDERS) if wanted.ro_numbers else []
            if not ids and not named:  # never another order in the place of the one asked for
                still_open = Selection(customers=tuple(entries), is_open=True)
                ids = [*lookups.ids(own, 1), *lookups.ids(still_open, _MOST_ORDERS - 1)]
            orders = lookups.orders(ids)
            facts = {_key(o): describe(o, lookups.imported(id_)) for id_, o in orders.items()}
        Trail(self._settings.audit_log, "gateway").record("drafted", orders=len(facts))
        found = {ro_key(order.ro_number) for order in orders.values()}
        unknown = [] if len(found) == _MOST_ORDERS else [n for n in named if ro_key(n) not in found]
        return Repairs(facts, unknown, is_asked=True)


def _key(order: Order) -> str:
    """It goes into a header, so it has no spaces or commas."""
    number = order.ro_number
    return REPAIR_PREFIX + (number if re.fullmatch(r"[A-Za-z\d-]+", number) else code_key(number))
