"""What tokens cost. A figure from here is an estimate: the provider's bill is what counts."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from buddy.common.coerce import mapping, number
from buddy.events.conversation import Usage
from buddy.model.options import Price
from buddy.model.providers import Provider

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 1_000_000
_OFF_PEAK_HOUR = 12
_CACHE_WRITE_RATE = 1.25
"""What OpenAI, Anthropic and Alibaba charge for writing to the cache, as a multiple of the input price."""


def cost_at(price: Price, usage: Usage) -> tuple[float, str]:
    cached_price = price.input if price.cached_input is None else price.cached_input
    write_price = price.input * _CACHE_WRITE_RATE if price.cache_write is None else price.cache_write
    fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
    total = fresh * price.input + usage.cached_tokens * cached_price + usage.cache_write_tokens * write_price
    total += usage.output_tokens * price.output
    return total / _MILLION, price.currency.upper()


def listed_price(entry: dict[str, Any]) -> Price | None:
    """Return the price in a model list's entry. A negative one stands for "it depends"."""
    pricing = mapping(entry.get("pricing"))
    if not all(number(pricing.get(name)) or pricing.get(name) in ("0", 0) for name in ("prompt", "completion")):
        return None
    return Price(
        input=number(pricing["prompt"]) * _MILLION,
        cached_input=number(pricing.get("input_cache_read")) * _MILLION or None,
        cache_write=number(pricing.get("input_cache_write")) * _MILLION or None,
        output=number(pricing["completion"]) * _MILLION,
    )


def published_cost(
    provider: Provider, model: str, usage: Usage, now: datetime | None = None
) -> tuple[float, str] | None:
    """Return the cost and its currency according to genai-prices. Blocks."""
    found = _look_up(provider, model, usage, now or datetime.now(UTC))
    free = found is not None and not found.total_price and (usage.input_tokens or usage.output_tokens)
    return None if found is None or free else (float(found.total_price), "USD")  # an entry may lack its prices


def published_window(provider: Provider, model: str) -> int | None:
    """Return the context window according to genai-prices. Blocks."""
    found = _look_up(provider, model, Usage(), datetime.now(UTC))
    return found.model.context_window if found else None


def _look_up(provider: Provider, model: str, usage: Usage, now: datetime) -> "PriceCalculation | None":
    import genai_prices

    if provider.weekends_off_peak and now.weekday() >= 5:  # genai-prices knows only the time of day
        now = now.replace(hour=_OFF_PEAK_HOUR)
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        # The provider is always named: left to guess, it would price a local model as the hosted one of that name.
        return genai_prices.calc_price(counts, model, provider_id=provider.priced_as, genai_request_timestamp=now)
    except (LookupError, ValueError):
        return None
