"""The model contract: what the turn loop may rely on, whichever plugin answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from buddy.common.errors import BuddyError, UsageError
from buddy.events.conversation import CallDelta, ReasoningDelta, TextDelta, Usage
from buddy.kernel.keys import Service

DEFAULT_WINDOW = 128_000

Progress = Callable[[TextDelta | ReasoningDelta | CallDelta], None]


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, Any]]
    """In OpenAI's chat format, the system message first. Never changed in place: they are reused between steps."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    may_call: bool = True
    """False sends the tools all the same, to keep the cached prefix, with `tool_choice: "none"`."""
    temperature: float | None = None
    thinking: str | None = None
    """"on", "off" or an effort; None leaves it to the endpoint."""


@dataclass
class ModelCall:
    name: str
    arguments: str
    id: str = ""
    """May be empty or repeated; the loop mends that."""
    echo: dict[str, Any] = field(default_factory=dict)


@dataclass
class Reply:
    """A whole reply. It never holds a call that was cut off."""

    text: str = ""
    reasoning: str = ""
    calls: list[ModelCall] = field(default_factory=list)
    echo: dict[str, Any] = field(default_factory=dict)
    """Message fields that the endpoint wants back in later requests."""
    usage: Usage | None = None
    """The counts, and the cost if the provider states it. With None the loop estimates them."""
    warning: str = ""
    """Something the user should know, such as that the reply was cut short."""


class ModelError(BuddyError):
    """A request failed. The loop retries it if it is `retryable`, no sooner than `retry_after` seconds."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable, self.retry_after = retryable, retry_after
        self.usage = usage
        """What the failed request was billed, if the provider said."""


class ContextOverflow(ModelError):
    """The request does not fit the model's window, which is `window` if the endpoint said."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class RateLimited(ModelError):
    """The account is over a limit. With no `retry_after`, it is taken to be one that is counted by the minute."""


class ImageRefused(ModelError):
    """The model sees, but the endpoint will not take one of the request's images, or so many of them."""

    def __init__(self, message: str, *, too_many: bool = False) -> None:
        super().__init__(message)
        self.too_many = too_many


class NoEndpoint(UsageError):
    """Nothing names an endpoint yet. The TUI answers this with its first-run screen."""


class Untrusted(UsageError):
    """The folder's `.env` would borrow the user's key or replace their endpoint. The TUI asks for trust."""


class Model(ABC):
    name: str
    origin: str = ""
    """Identifies the endpoint and model: an `echo` goes back only to the origin that produced it."""
    sees_images: bool = False
    retries: int = 4

    @abstractmethod
    async def reply(self, request: Request, progress: Progress) -> Reply:
        """Make one attempt, reporting text as it streams. Raises ModelError; cancelling closes the stream."""

    async def context_window(self) -> int:
        """Return how many tokens a request may fill. It is called every step, so remember the answer."""
        return DEFAULT_WINDOW

    async def price(self, usage: Usage) -> tuple[float, str] | None:
        """Return the cost of these counts and its currency, or None if the price is unknown."""
        return None


class Models(ABC):
    """The `model` service."""

    @abstractmethod
    def choose(self, name: str | None = None) -> Model:
        """Return the default model, a named endpoint's, or another on the default endpoint.

        Cheap; raises UsageError."""

    async def names(self) -> list[str]:
        """Return what `choose` accepts, for a picker."""
        return [self.choose().name]


MODELS = Service[Models]("model")
