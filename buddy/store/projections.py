"""What an event does to the tables beside the log, in the transaction that appends it."""

import json

from buddy.events.base import Event
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.conversation import Usage
from buddy.events.sessions import Status, TurnEnd, TurnStart
from buddy.store.base import SessionInfo
from buddy.store.database import Run

RECORD_DECISION = "UPDATE approvals SET decided = ? WHERE id = ? AND decided IS NULL"


def project(run: Run, session: SessionInfo, event: Event) -> None:
    match event:
        case Usage():
            run(
                "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(event.id, session.id, session.root, event.time, event.model),
                *(event.input_tokens, event.cached_tokens, event.output_tokens),
                *(event.cost, event.currency, int(event.estimated)),
            )
        case ApprovalAsked():  # a child's is logged twice, and the first one counts
            run(
                "INSERT INTO approvals VALUES (?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING",
                *(event.approval, session.root, event.id, event.expires),
            )
        case ApprovalDecided():
            run(RECORD_DECISION, json.dumps(event.to_json()), event.approval)


def status_after(event: Event, status: Status) -> Status:
    match event:
        case TurnStart() | ApprovalDecided():
            return "working"
        case ApprovalAsked():
            return "waiting"
        case TurnEnd():
            return "failed" if event.reason == "failed" else "stopped" if event.reason == "limit" else "idle"
    return status
