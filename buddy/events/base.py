"""The Event base class, and events as JSON."""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

Keeping = Literal["log", "latest", "bus"]

EVENT_TYPES: dict[str, "type[Event]"] = {}

json_text = json.JSONEncoder(ensure_ascii=False).encode  # `json.dumps` would build an encoder for every event


@dataclass(kw_only=True)
class Event:
    """Fields hold JSON values only. Stored data keeps opening, so a new field needs a default.

    `keep` is "log" for an ordinary event, "bus" for one that is never stored, and "latest" for one whose newest
    instance (per `slot`) is part of the session's state and outlives compaction.
    """

    type: ClassVar[str] = ""
    keep: ClassVar[Keeping] = "log"

    session: str = ""
    id: int = 0
    """Set on logging; it grows across all sessions."""
    time: float = 0.0

    def __init_subclass__(cls, type: str = "", keep: Keeping | None = None) -> None:
        cls.type, cls.keep = type or cls.type, keep or cls.keep
        if type:
            EVENT_TYPES[type] = cls

    @property
    def slot(self) -> str:
        return ""

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type, **vars(self)}


@dataclass(kw_only=True)
class Unknown(Event):
    """An event from a later version or an absent plugin. It is passed along whole."""

    fields: dict[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return self.fields | {"session": self.session, "id": self.id, "time": self.time}


def from_json(data: dict[str, Any]) -> Event:
    kind = EVENT_TYPES.get(data["type"])
    if kind is None:
        return Unknown(session=data["session"], id=data["id"], time=data["time"], fields=data)
    known = kind.__dataclass_fields__.keys() - {"type", "keep"}
    return kind(**{name: value for name, value in data.items() if name in known})
