"""A total over ledger entries."""

from dataclasses import dataclass, field

from buddy.events.conversation import Usage
from buddy.text import units
from buddy.text.i18n import tr


@dataclass
class Spending:
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    costs: dict[str, float] = field(default_factory=dict)
    unpriced: int = 0
    """Requests whose price is unknown, and so is in none of `costs`."""
    estimated: bool = False

    def add(self, usage: Usage, requests: int = 1) -> None:
        self.requests += requests
        self.input_tokens += usage.input_tokens
        self.cached_tokens += usage.cached_tokens
        self.output_tokens += usage.output_tokens
        self.estimated |= usage.estimated
        if usage.cost is None or usage.currency is None:
            self.unpriced += requests
        else:
            self.costs[usage.currency] = self.costs.get(usage.currency, 0) + usage.cost

    def include(self, other: "Spending") -> None:
        self.requests += other.requests
        self.input_tokens += other.input_tokens
        self.cached_tokens += other.cached_tokens
        self.output_tokens += other.output_tokens
        self.unpriced += other.unpriced
        self.estimated |= other.estimated
        for currency, cost in other.costs.items():
            self.costs[currency] = self.costs.get(currency, 0) + cost

    @property
    def total(self) -> tuple[float, str] | tuple[None, None]:
        """The cost and its currency, if one figure can honestly say it."""
        if self.unpriced or len(self.costs) != 1:
            return None, None
        [(currency, cost)] = self.costs.items()
        return cost, currency

    @property
    def cost_text(self) -> str:
        known = "~" * self.estimated + units.money(self.costs) if self.costs else ""
        return " + ".join(filter(None, [known, tr("unknown") if self.unpriced else ""])) or "-"
