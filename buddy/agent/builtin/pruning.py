"""Ways to make a history smaller. Each gives a new list, and none parts a call from its result."""

import json
import re
from dataclasses import replace

from buddy.agent.history import HistoryItem, estimate_tokens
from buddy.events.conversation import AssistantMessage, Reminder, UserMessage, WantedCall
from buddy.toolkit.pipeline import trimmed

_WORTH_PRUNING, _SHORTEST = 400, 80
_PRUNED = "[Old output removed to save room. Run the call again if you need it.]"


def size(history: list[HistoryItem]) -> int:
    return sum(entry.tokens for entry in history)


def cut(text: str, room: float) -> str:
    """Return the head and the tail of `text`, in about `room` tokens."""
    tokens = estimate_tokens(text)
    return text if tokens <= room else trimmed(text, max(int(len(text) * room / tokens), 2))


def is_whole(text: str) -> bool:
    """Tell whether nothing here has removed or cut it."""
    return text != _PRUNED and not re.search(r"\n\[… \d+ characters left out …\]\n", text)


def split_recent(history: list[HistoryItem], room: float) -> tuple[list[HistoryItem], list[HistoryItem]]:
    """Return the older entries, and the latest that fit in `room`.

    The last real message is recent whatever its size."""
    start = max((n for n, entry in enumerate(history) if not isinstance(entry.message, Reminder)), default=0)
    used = size(history[start:])
    while start and used + history[start - 1].tokens <= room:
        start -= 1
        used += history[start].tokens
    return history[:start], history[start:]


def pruned(history: list[HistoryItem]) -> list[HistoryItem]:
    """Return the history without long tool output, or long arguments such as the content of a file that was written."""
    return [_prune(entry) if entry.calls else entry for entry in history]


def _prune(entry: HistoryItem) -> HistoryItem:
    assert isinstance(entry.message, AssistantMessage)
    results = {
        call: replace(result, content=_PRUNED, diff="", images=[])
        if len(result.content) > _WORTH_PRUNING or result.images
        else result
        for call, result in entry.results.items()
    }
    bulky = 4 * _WORTH_PRUNING
    calls = [_without_bulk(call, _WORTH_PRUNING) if len(call["arguments"]) >= bulky else call for call in entry.calls]
    return HistoryItem(replace(entry.message, calls=calls), results)


def _without_bulk(call: WantedCall, limit: int) -> WantedCall:
    if len(call["arguments"]) <= limit or call["echo"]:  # a signed call must go back unchanged
        return call
    try:
        given = json.loads(call["arguments"]).items()
        short = {key: trimmed(value, limit) if isinstance(value, str) else value for key, value in given}
    except (ValueError, AttributeError, RecursionError):
        short = {}
    return {**call, "arguments": json.dumps(short, ensure_ascii=False)}


def squeezed(history: list[HistoryItem], room: float) -> list[HistoryItem]:
    """Return the history with all but the user's and Buddy's own words cut to head and tail, as little as makes it fit
    in `room`."""
    limit = 32_000
    smaller = history
    while size(smaller) > room and limit > _SHORTEST:
        smaller = [_squeeze(entry, limit) for entry in history]
        limit = limit * 2 // 3
    return smaller


def _squeeze(entry: HistoryItem, limit: int) -> HistoryItem:
    message = entry.message
    if isinstance(message, UserMessage):
        attachments = [
            item | {"text": trimmed(item["text"], limit)} if "text" in item else item for item in message.attachments
        ]
        return HistoryItem(replace(message, attachments=attachments))
    if isinstance(message, Reminder):
        return entry
    results = {call: replace(result, content=trimmed(result.content, limit)) for call, result in entry.results.items()}
    calls = [_without_bulk(call, limit) for call in message.calls]
    message = replace(message, text=trimmed(message.text, limit), calls=calls)
    if all(isinstance(value, str) for value in message.echo.values()):  # plain reasoning, which nothing signs
        echo = {name: trimmed(value, limit) for name, value in message.echo.items()}
        message = replace(message, reasoning=trimmed(message.reasoning, limit), echo=echo)
    return HistoryItem(message, results)


def with_words_cut(history: list[HistoryItem], room: float) -> list[HistoryItem]:
    """Return the history with each message of the user's or Buddy's cut to `room`."""
    return [
        entry
        if isinstance(entry.message, AssistantMessage)
        else HistoryItem(replace(entry.message, text=cut(entry.message.text, room)))
        for entry in history
    ]


def users_words(history: list[HistoryItem], room: float) -> list[HistoryItem]:
    """Return the user's own messages, verbatim but without attachments. If not all fit: the latest, the first, then
    back.

    The latest is cut rather than dropped, since a long paste often has the request itself at one end."""
    own = [HistoryItem(replace(e.message, attachments=[])) for e in history if isinstance(e.message, UserMessage)]
    if own and own[-1].tokens > room:
        own[-1] = HistoryItem(replace(own[-1].message, text=cut(own[-1].message.text, room / 2)))
    kept: set[int] = set()
    for position in (len(own) - 1, 0, *range(len(own) - 2, 0, -1)) if own else ():
        if position not in kept and own[position].tokens <= room:
            kept.add(position)
            room -= own[position].tokens
    return [own[position] for position in sorted(kept)]


def standing_reminders(history: list[HistoryItem]) -> list[HistoryItem]:
    """Return the latest reminder on each topic, such as the date and the mode."""
    return list({e.message.topic: e for e in history if isinstance(e.message, Reminder) and e.message.topic}.values())
