"""What a plugin needs in order to replace the model, the host or the store, or to add a chat service.

The docstrings are the contract."""

from buddy.events.base import Event, from_json
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.conversation import ReasoningDelta, TextDelta, Usage
from buddy.host.base import Entry, Host, Process, Spawn
from buddy.model.base import ContextOverflow, Model, ModelCall, ModelError, Models, Progress, Reply, Request
from buddy.plugins.chat_channel import (
    ChatButton,
    ChatChannel,
    ChatFile,
    ChatInbox,
    ChatMessage,
    ChatReply,
    PressOutcome,
)
from buddy.store.base import Approval, Hit, SessionBusy, SessionInfo, Store
from buddy.store.spending import Spending

__all__ = [
    "Approval",
    "ApprovalAsked",
    "ApprovalDecided",
    "ChatButton",
    "ChatChannel",
    "ChatFile",
    "ChatInbox",
    "ChatMessage",
    "ChatReply",
    "ContextOverflow",
    "Entry",
    "Event",
    "Hit",
    "Host",
    "Model",
    "ModelCall",
    "ModelError",
    "Models",
    "PressOutcome",
    "Process",
    "Progress",
    "ReasoningDelta",
    "Reply",
    "Request",
    "SessionBusy",
    "SessionInfo",
    "Spawn",
    "Spending",
    "Store",
    "TextDelta",
    "Usage",
    "from_json",
]
