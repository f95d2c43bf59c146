"""The `repeats` plugin: a model that makes the same calls with the same results is nudged, then stopped."""

from collections import deque
from weakref import WeakKeyDictionary

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.events.conversation import Reminder, UserMessage
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr

_NUDGE_AFTER_ROUNDS, _STOP_AFTER_STEPS, _LONGEST_CYCLE = 3, 10, 3
_NUDGE = "You are repeating the same call and getting the same result. Try another way, or say what blocks you."


def apply(ctx: PluginContext, config: None) -> None:
    recent: WeakKeyDictionary[Session, deque[int]] = WeakKeyDictionary()

    async def watch(session: Session) -> None:
        last = next((e for e in reversed(session.state.history) if not isinstance(e.message, Reminder)), None)
        if last is None or session.state.steps == 0 or isinstance(last.message, UserMessage):
            recent.pop(session, None)
            return
        steps = recent.setdefault(session, deque(maxlen=_STOP_AFTER_STEPS))
        steps.append(hash(tuple((c["name"], c["arguments"], last.results[c["call"]].content) for c in last.calls)))
        for cycle in range(1, _LONGEST_CYCLE + 1):
            run = _repeating(steps, cycle)
            if run >= _STOP_AFTER_STEPS:
                name = last.calls[0]["name"] if last.calls else ""
                raise hooks.LimitReached(
                    tr("Stopped: the model kept calling {name} to no effect. Give it a hint, or try /model.", name=name)
                )
            if run == cycle * _NUDGE_AFTER_ROUNDS and len(set(list(steps)[-cycle:])) == cycle:
                await session.record(Reminder(text=_NUDGE))

    ctx.on(hooks.BEFORE_STEP, watch)


def _repeating(steps: deque[int], cycle: int) -> int:
    """Return how many of the latest steps belong to one cycle of this length."""
    run = cycle
    while run < len(steps) and steps[-run - 1] == steps[-run - 1 + cycle]:
        run += 1
    return run
