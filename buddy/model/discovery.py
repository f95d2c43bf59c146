"""Asks an endpoint about its model. Each question is bounded in time, and may go unanswered."""

import asyncio
from dataclasses import dataclass
from urllib.parse import quote

from buddy.common.coerce import mapping, mappings, number
from buddy.model.options import Price
from buddy.model.prices import listed_price, published_window
from buddy.model.providers import Provider
from buddy.model.transport.lazy_connection import LazyConnection, Listing

_WINDOW_FIELDS = ("context_window", "context_length", "max_model_len", "max_context_length", "max_input_tokens")


@dataclass
class ModelFacts:
    listed: bool
    """The endpoint answered with a list of models."""
    window: int | None = None
    images: bool | None = None
    price: Price | None = None
    output_tokens: int | None = None


async def discover(link: LazyConnection, provider: Provider, model: str, listing: Listing) -> ModelFacts:
    # A server with one model may answer to any name.
    entry = listing.get(model) or (next(iter(listing.values())) if len(listing) == 1 else {})
    entry = mapping(entry.get("token_limits")) | mapping(entry.get("modalities")) | entry  # where Ark keeps them
    # The trained length, which local servers report too, says nothing of the window that they run with.
    window = number(*map(entry.get, _WINDOW_FIELDS), mapping(entry.get("meta")).get("n_ctx"))
    inputs = entry.get("input_modalities") or mapping(entry.get("architecture")).get("input_modalities")
    images = "image" in inputs if isinstance(inputs, list) else None
    if provider.window_source == "props":
        props = await link.native(f"/props?model={quote(model)}")
        window = number(mapping(props.get("default_generation_settings")).get("n_ctx"), window)
        images = mapping(props.get("modalities")).get("vision")
    if not window and provider.priced_as:
        published = await asyncio.to_thread(published_window, provider, model)
        window = published or 0
    price = listed_price(entry) if provider.lists_prices else None
    longest = number(entry.get("max_output_tokens"), entry.get("max_output_token_length"))
    return ModelFacts(bool(listing), int(window) or None, images, price, int(longest) or None)


async def loaded_window(link: LazyConnection, model: str) -> int | None:
    """Return Ollama's real window, which it tells only while the model is loaded."""
    for entry in mappings((await link.native("/api/ps")).get("models")):
        if entry.get("name") in (model, f"{model}:latest"):
            return int(number(entry.get("context_length"))) or None
    return None
