"""The services that the pipeline consults before a tool runs. Without the first two, nothing runs."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Literal, Protocol

from buddy.events.calls import ApprovalDecided, Decision
from buddy.host.base import PathSet
from buddy.kernel.keys import Registry, Service
from buddy.toolkit.options import Mode
from buddy.toolkit.tool import Call, Caller, Tool


@dataclass(frozen=True)
class Verdict:
    action: Literal["run", "ask", "deny"]
    reason: str = ""
    """For the model on a denial, and for the user on a question."""
    confined: bool = False
    """Run it in the sandbox."""
    rules: list[str] = field(default_factory=list)
    """The narrowest useful rules that would allow such calls from now on."""
    hidden: Sequence[PathSet] = ()
    """What the sandbox must keep from the call's processes."""
    offers_auto: bool = False
    """In `auto` mode it would run in the sandbox without this question."""


class Policy(Protocol):
    starting_mode: Mode

    def check_rule(self, rule: str) -> None:
        """Raise UsageError if this is not a rule."""

    async def judge(self, tool: Tool[Any], call: Call) -> Verdict:
        """Judge a previewed call. It may add what it learns to `call.preview`, such as the files an `rm` removes."""

    async def remember(self, rules: list[str]) -> None:
        """Save allow rules for this workspace."""


class Approver(Protocol):
    async def clear(self, call: Call, verdict: Verdict) -> bool:
        """Wait for a decision on the call as previewed. True if it may run; False if it must be previewed and
        judged again, since time has passed or the user edited it. Raises ToolError if it may not run."""

    async def ask(
        self,
        session: Caller,
        key: str,
        title: str,
        details: Sequence[str] = (),
        *,
        in_words: bool = False,
        choices: Sequence[str] = (),
    ) -> ApprovalDecided:
        """Put a durable question that involves no tool. After a restart, `key` finds its answer."""

    async def withdraw(self, session: Caller, call: str, decision: Decision, reason: str = "") -> None:
        """Close the call's approval if it is pending."""


POLICY = Service[Policy]("policy")
APPROVER = Service[Approver]("approvals")

AROUND_CALLS = Registry[Callable[[Call], AbstractAsyncContextManager[None]]]("around-calls")
"""Entered once a call is cleared and left when its body ends, however it ends."""

PRE_EXECUTE = "tools/pre-execute"
"""Hook `(call)`: may change `call.arguments`, or raise ToolError to refuse."""
BEFORE_ASKING = "tools/ask"
"""Hook `(call)`: may add to `call.preview`, which the user is about to see."""
POST_EXECUTE = "tools/post-execute"
"""Hook `(call, result)`: may change the result before it is trimmed, redacted and logged."""


UNCOVERED = Service[Callable[[Sequence[PurePath]], Awaitable[list[PurePath]]]]("uncovered")
"""Picks the paths that are, hold or lie in something of which undo keeps no copy."""
