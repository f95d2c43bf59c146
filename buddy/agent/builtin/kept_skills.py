"""What must outlast a compaction word for word: the skills that were loaded."""

from collections.abc import Iterator

from buddy.agent.builtin.pruning import is_whole, size
from buddy.agent.history import HistoryItem
from buddy.events.conversation import Reminder, UserMessage

_SKILL = "skill "
_SHARE, _FULLEST = 0.2, 0.85


def with_skills_kept(before: list[HistoryItem], after: list[HistoryItem], window: float) -> list[HistoryItem]:
    """Return `after`, led by each skill that it has lost.

    The latest get what room there is, and the others are named."""
    after = [entry for entry in after if not _is_kept_skill(entry)]
    room = min(window * _SHARE, window * _FULLEST - size(after))
    remaining, kept = set(_skills(after)), []
    for topic, text in reversed(dict(_skills(before)).items()):
        if (topic, text) not in remaining:
            entry = HistoryItem(Reminder(text=text, topic=topic))
            if entry.tokens > room:
                entry = HistoryItem(Reminder(text=f"The {topic} was left out for room. Load it again.", topic=topic))
            room -= entry.tokens
            kept.append(entry)
    return [*reversed(kept), *after]


def _is_kept_skill(entry: HistoryItem) -> bool:
    return isinstance(entry.message, Reminder) and entry.message.topic.startswith(_SKILL)


def _skills(history: list[HistoryItem]) -> Iterator[tuple[str, str]]:
    """Yield the topic and the reminder of each that is there whole."""
    for entry in history:
        if isinstance(entry.message, Reminder) and _is_kept_skill(entry):
            yield entry.message.topic, entry.message.text
        for topic, text in _loaded_by(entry):
            if is_whole(text):
                yield topic, f"The {topic}, which you loaded earlier:\n{text}"


def _loaded_by(entry: HistoryItem) -> Iterator[tuple[str, str]]:
    """Yield the skills that an entry of the history loads.

    The user loads a skill with its command, and the model with the tool."""
    if isinstance(message := entry.message, UserMessage):
        command = message.text.partition(" ")[0].removeprefix("/")
        yield from ((item["name"], item["text"]) for item in message.attachments if item["name"] == _SKILL + command)
    for result in entry.results.values():
        if result.name == "skill" and "skill" in result.details:
            yield _SKILL + result.details["skill"], result.content
