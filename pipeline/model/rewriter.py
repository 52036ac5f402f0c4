"""Let the model tidy a mail if it needs it, time allows, and the result is faithful.

Whatever goes wrong, the mail goes on as the rules cleaned it. Safe to share between threads.
"""

import logging
import math
import threading
import time
from collections.abc import Container
from typing import NamedTuple

from pipeline.cleaning.whitespace import normalise
from pipeline.inquiry import Load
from pipeline.model.chat import ChatModel, ModelTimeoutError, ModelUnavailableError
from pipeline.model.faithful import is_faithful
from pipeline.model.prompt import rewrite_in, tidying_chat
from pipeline.model.spelling import is_english
from pipeline.model.tidying import needs_tidying
from pipeline.reasons import Reason
from pipeline.settings import ModelSettings

log = logging.getLogger(__name__)

_FAILURES_BEFORE_REST, _REST_SECONDS = 3, 30
_WARM_UP_SECONDS = 300


class Tidied(NamedTuple):
    text: str
    reason: Reason | None = None


class Rewriter:
    def __init__(self, model: ChatModel, settings: ModelSettings) -> None:
        self.problem: str | None = None
        self.slots = model.slots
        self._model, self._settings = model, settings
        self._free_slots = threading.Semaphore(model.slots)
        self._failures, self._resting_until = 0, 0.0

    def tidy(self, text: str, company: str, own_words: Container[str], load: Load | None) -> Tidied:
        """Without a `load`, nobody waits for this mail, and it may queue for the model."""
        settings = self._settings
        if len(text) > settings.max_characters:
            return Tidied(text, Reason.REWRITE_TOO_LONG)
        is_wanted = settings.rewrite == "always"
        if not all(is_english(part) for part in text.split("\n\n") if len(part.split()) > 3):
            return Tidied(text, Reason.REWRITE_NOT_ENGLISH if is_wanted else None)
        if not is_english(text) or not (is_wanted or needs_tidying(text)):
            return Tidied(text)
        if load and load.waiting > settings.max_backlog:
            return Tidied(text, Reason.MODEL_BUSY)

        # A mail starts only with half of its time left, so that the work is not thrown away.
        patience = load.since + settings.timeout / 2 - time.monotonic() if load else None
        if (patience and patience < 0) or not self._free_slots.acquire(timeout=patience):
            return Tidied(text, Reason.MODEL_BUSY)
        try:
            spent = time.monotonic() - load.since if load else 0
            answer = self._ask(text, company, settings.timeout - spent)
        finally:
            self._free_slots.release()
        return (
            Tidied(text, answer) if isinstance(answer, Reason) else _judged(text, answer, own_words)
        )

    def warm_up(self, company: str) -> None:
        """Load the model and read the prompt, so that no mail waits for that; or set `problem`."""
        with self._free_slots:
            self._ask("hello", company, _WARM_UP_SECONDS)

    def close(self) -> None:
        """A mail that is with the model goes on at once, as do all later ones."""
        self._resting_until = math.inf
        self._model.close()

    def _ask(self, text: str, company: str, seconds: float) -> str | Reason:
        if time.monotonic() < self._resting_until:
            return Reason.MODEL_UNAVAILABLE
        try:
            chat = tidying_chat(text, company)
            answer = self._model.answer(chat, seconds)
        except ModelTimeoutError:
            return self._failed("it takes longer than model.timeout", Reason.MODEL_TIMEOUT)
        except ModelUnavailableError as error:
            return self._failed(str(error), Reason.MODEL_UNAVAILABLE)
        except Exception as error:  # a fault in a native library is no reason to escalate a mail
            return self._failed(f"it failed with {type(error).__name__}", Reason.MODEL_UNAVAILABLE)
        self.problem, self._failures = None, 0
        return answer

    def _failed(self, problem: str, reason: Reason) -> Reason:
        if self._resting_until == math.inf:
            return Reason.MODEL_UNAVAILABLE
        if problem != self.problem:
            log.warning("drafts go on without the model: %s", problem)
        self.problem = problem
        self._failures += 1
        if self._failures >= _FAILURES_BEFORE_REST:
            self._resting_until = time.monotonic() + _REST_SECONDS
        return reason


def _judged(text: str, answer: str, own_words: Container[str]) -> Tidied:
    rewrite = rewrite_in(answer)
    if rewrite is None:
        return Tidied(text, Reason.MODEL_BAD_ANSWER)
    rewrite = normalise(rewrite).strip()
    if rewrite == text:
        return Tidied(text)
    if not is_faithful(text, rewrite, own_words):
        return Tidied(text, Reason.REWRITE_REFUSED)
    return Tidied(rewrite, Reason.REWRITTEN)
