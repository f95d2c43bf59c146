"""Sizes, times, counts and money, written the same way everywhere."""

from collections.abc import Mapping

_CURRENCY_SIGNS = {"USD": "$", "CNY": "¥", "EUR": "€"}


def size(count: float) -> str:
    for unit in ("B", "KB", "MB"):
        if count < 1000:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f}ms"
    minutes, seconds = divmod(milliseconds / 1000, 60)
    return f"{minutes:.0f}m{int(seconds):02}s" if minutes else f"{seconds:.1f}s"


def tokens(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1000:.1f}k" if count < 1_000_000 else f"{count / 1_000_000:.2f}M"


def money(costs: Mapping[str, float]) -> str:
    """Write amounts by currency, side by side: currencies are never summed."""
    return " + ".join(_amount(amount, currency) for currency, amount in sorted(costs.items()))


def _amount(amount: float, currency: str) -> str:
    tiny = 0 < amount < 0.00005  # would round to a zero that it is not
    figure = "0.0001" if tiny else f"{amount:.2f}" if amount >= 1 else f"{amount:.4f}"
    sign = _CURRENCY_SIGNS.get(currency)
    return "<" * tiny + (f"{sign}{figure}" if sign else f"{figure} {currency}")
