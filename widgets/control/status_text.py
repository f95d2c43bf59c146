"""What the lines above and below the composer say."""

from textual.content import Content
from textual.style import Style

from buddy.service.snapshot import Snapshot
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from ..keymap import Keymap
from ..text_bar import NOTHING, muted
from .selection import Selection

_MODE_STYLES = {
    "plan": "$secondary",
    "careful": "$success",
    "default": "$primary",
    "auto": "$warning",
    "full": "$error",
}


def status(session: Snapshot, selection: Selection, keymap: Keymap) -> tuple[Content, Content, float | None]:
    """Return what is going on, an aside, and when the work began if there is any."""
    key = keymap.label
    aside = _button(_others(selection, keymap), "next")
    stop = aside or muted(tr("{key} stops it", key=key("interrupt")))
    if session.approvals:
        text = tr("Waiting for your answer. {key} shows the question.", key=key("next"))
        return _button(Content.styled(f"! {text}", "$warning"), "next"), aside, None
    if session.info.parent:
        return muted(tr("A subagent's session, to read only. {key} goes back.", key=key("interrupt"))), aside, None
    if selection.followed:
        if selection.followed.status == "running" and session.turn:
            return Content(tr("A worker is on it")), stop, session.turn.time
        return muted(tr("Queued for a worker")), stop, None
    if session.read_only:
        return Content.styled(tr("Another Buddy has this session open, so it is read-only."), "$warning"), aside, None
    if commands := selection.commands_here():
        return muted(" ".join(f"/{name}…" for name in commands.values())), stop, None
    if session.running and session.turn:
        if session.queued and not aside:
            stop = muted(tr("↑ takes back what is queued"))
        return Content(tr("Working")), stop, session.turn.time
    if mode := session.mode_after_plan:
        offer = tr("{key} accepts the plan and goes on in {mode} mode", key=key("accept"), mode=mode)
        return (
            _button(Content.styled(f" {offer} ", "bold reverse $secondary"), "accept"),
            aside or muted(tr("{key} picks the mode", key=key("mode"))),
            None,
        )
    if session.background:
        return muted(tr("In the background: {count}. See /jobs.", count=session.background)), aside, None
    return NOTHING, aside, None


def _button(label: Content, action: str) -> Content:
    """Return text that runs an action of the keymap when it is clicked."""
    return label.stylize(Style.from_meta({"key_action": action})) if label else label


def _others(selection: Selection, keymap: Keymap) -> Content:
    waiting = len(selection.waiting())
    key = keymap.label("next")
    if waiting:
        return Content.styled("! " + tr("{count} waiting · {key}", count=waiting, key=key), "bold $warning")
    if selection.unread:
        return Content.styled("✓ " + tr("{count} unread · {key}", count=len(selection.unread), key=key), "$success")
    return NOTHING


def footer(session: Snapshot, keymap: Keymap, window: int | None, *, results: bool) -> tuple[Content, Content]:
    key = keymap.label
    parts = []
    if mode := session.options.mode:
        parts.append(Content.styled(tr("{mode} mode", mode=mode), f"bold {_MODE_STYLES[mode]}"))
    if session.model is None:
        parts.append(Content.styled(tr("no model: /setup"), "$warning"))
    elif session.model == "scripted":
        parts.append(Content.styled(tr("scripted model, not an AI"), "$warning"))
    else:
        parts.append(muted(" ".join(filter(None, [one_line(session.model, 32), session.options.thinking]))))
    if session.spent.requests:
        spent = session.spent
        parts.append(muted(spent.cost_text if spent.costs else tr("cost unknown")))
    if window:
        parts.append(muted(tr("context {share:.0%}", share=session.tokens / window)))
    hint = tr("{key} results", key=key("results")) if results else tr("{key} help", key=key("help"))
    return muted(" · ").join(parts), muted(hint)
