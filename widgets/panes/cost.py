"""Tokens and money: this turn, this session, the cache, and how full the context is."""

from textual.content import Content

from buddy.service.snapshot import Snapshot
from buddy.store.spending import Spending
from buddy.text import units
from buddy.text.i18n import later, tr

from ..text_bar import left_and_right, muted
from .section import PANEL_WIDTH, Section

_CACHE_MISSES = {
    "model": later("missed: the model changed"),
    "prompt": later("missed: tools or prompt changed"),
    "compacted": later("missed: history was compacted"),
}
_NEARLY_FULL = 0.8


class CostPanel(Section):
    def show_state(self, session: Snapshot, window: int | None) -> None:
        """Show a session's spending. A subagent's spending is counted with its root's."""
        spent, last = session.spent, session.last_usage
        lines = [*_spending(tr("This turn"), session.turn_spent), *_spending(tr("Session"), spent)]
        rate = f"{spent.cached_tokens / spent.input_tokens:.0%}" if spent.input_tokens else "-"
        lines.append(_row(tr("Cache hits"), rate))
        if last and last.cache_miss:
            lines.append(Content.styled(tr(_CACHE_MISSES[last.cache_miss]), "$warning"))
        used = session.tokens
        lines.append(_row(tr("Context"), units.tokens(used) + (f" / {units.tokens(window)}" if window else "")))
        self.show(tr("Cost"), [*lines, _gauge(used / window)] if window else lines)


def _row(label: str, value: str) -> Content:
    return left_and_right(Content(label), Content(value), PANEL_WIDTH)


def _spending(label: str, spent: Spending) -> list[Content]:
    about = "~" * spent.estimated
    sent, received = about + units.tokens(spent.input_tokens), about + units.tokens(spent.output_tokens)
    return [_row(label, spent.cost_text), muted("  " + tr("{sent} in · {received} out", sent=sent, received=received))]


def _gauge(share: float) -> Content:
    cells = PANEL_WIDTH - 5
    filled = round(min(share, 1) * cells)
    style = "$warning" if share >= _NEARLY_FULL else "$primary"
    return Content.assemble(("━" * filled, style), ("─" * (cells - filled), "$rule"), f"{share:5.0%}")
