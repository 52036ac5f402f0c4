"""What the pipeline asks of a model, wherever it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


class ModelUnavailableError(Exception):
    """The message says why, and holds no mail."""


class ModelTimeoutError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Chat:
    preamble: Sequence[Mapping[str, str]]  # the same for every mail, so that it can be cached
    text: str  # the user's turn; not trusted
    schema: Mapping[str, Any]
    max_tokens: int
    opening: str = ""  # how every answer starts
    guess: str = ""  # how it may go on; a model in this process leans to it

    @property
    def messages(self) -> list[Mapping[str, str]]:
        return [*self.preamble, {"role": "user", "content": self.text}]


class ChatModel(Protocol):
    slots: int  # how many chats it takes at once

    def answer(self, chat: Chat, seconds: float) -> str:
        """At temperature 0, within the schema."""

    def close(self) -> None: ...
