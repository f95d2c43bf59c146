"""Buddy, a work agent for the terminal.

The public API is the names below and those in `buddy.contracts`. Every other module is internal and may change.
"""

import importlib
import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from buddy.agent.hooks import LimitReached
    from buddy.common.errors import BuddyError
    from buddy.config.options import Options
    from buddy.harness import Harness, Outcome, StreamEvent
    from buddy.plugins.api import Context
    from buddy.plugins.turn import DrivenTurn, Turn
    from buddy.service.client import Client
    from buddy.service.sessions import SessionService
    from buddy.toolkit.functions import tool
    from buddy.toolkit.tool import Call, Result, ToolError
    from buddy.workflow.graph import Step, Workflow

__version__ = "0.2.0"
__all__ = [
    "BuddyError",
    "Call",
    "Client",
    "Context",
    "DrivenTurn",
    "Harness",
    "LimitReached",
    "Options",
    "Outcome",
    "Result",
    "SessionService",
    "Step",
    "StreamEvent",
    "ToolError",
    "Turn",
    "Workflow",
    "tool",
]

# Imported on first use, so that the TUI's launch pays for none of them.
_HOMES = {
    "BuddyError": "common.errors",
    "Call": "toolkit.tool",
    "Client": "service.client",
    "Context": "plugins.api",
    "DrivenTurn": "plugins.turn",
    "Harness": "harness",
    "LimitReached": "agent.hooks",
    "Options": "config.options",
    "Outcome": "harness",
    "Result": "toolkit.tool",
    "SessionService": "service.sessions",
    "Step": "workflow.graph",
    "StreamEvent": "harness",
    "ToolError": "toolkit.tool",
    "Turn": "plugins.turn",
    "Workflow": "workflow.graph",
    "tool": "toolkit.functions",
}

logging.getLogger(__name__).addHandler(logging.NullHandler())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'buddy' has no attribute {name!r}")
        return getattr(importlib.import_module(f"buddy.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
