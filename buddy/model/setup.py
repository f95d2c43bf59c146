"""What the first-run screen needs. Light to import."""

import asyncio
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from buddy.common.errors import BuddyError
from buddy.config.home import Home
from buddy.config.settings_file import rewrite_row
from buddy.model import providers
from buddy.text.i18n import tr
from buddy.text.secrets import guard

if TYPE_CHECKING:
    from buddy.model.endpoint import Endpoint

_LISTING_SECONDS = 20


@dataclass(frozen=True)
class Preset:
    name: str
    url: str
    needs_key: bool = True
    per_account: bool = False
    """The user gives the URL, of which `url` shows the form, and names the model."""


PRESETS = tuple(
    Preset(provider.name, provider.url, provider is not providers.OLLAMA, provider.per_account)
    for provider in providers.PROVIDERS
    if provider.url and (provider is providers.OLLAMA or not provider.owner)
)
LOCAL_URLS = tuple(row.url for row in (providers.OLLAMA, providers.LM_STUDIO, providers.LLAMA_CPP, providers.VLLM))


async def list_models(url: str, key: str) -> list[str]:
    """Return the endpoint's models, the usual choice first. Raises BuddyError with the cause and the fix."""
    endpoint = await asyncio.to_thread(_endpoint, url, key)
    from buddy.model.transport.advice import explain_refusal, no_models
    from buddy.model.transport.lazy_connection import LazyConnection
    from buddy.model.transport.refusal import Refusal

    link, provider = LazyConnection(endpoint, os.environ), providers.provider_at(endpoint.address)
    try:
        names = [name for name, entry in (await link.listing()).items() if entry.get("status") != "Shutdown"]
    except Refusal as refusal:
        raise await explain_refusal(refusal, link, provider, "") from None
    finally:
        await link.close()
    if not names:
        raise BuddyError(no_models(endpoint))
    chatting = [name for name in names if not re.search("embed|rerank|whisper|tts|dall-e|moderation", name, re.I)]
    usual = provider.default_among(names)
    return sorted(chatting or names, key=lambda name: (name != usual, name))


async def running_servers(urls: Iterable[str] | None = None) -> list[Preset]:
    """Return the servers that answer at `urls`.

    The default is BUDDY_LOCAL_SERVERS, with commas, or else the usual ports."""
    if urls is None:
        urls = os.environ.get("BUDDY_LOCAL_SERVERS", ",".join(LOCAL_URLS)).replace(",", " ").split()
    return [server for server in await asyncio.gather(*map(_running, urls)) if server]


def save_endpoint(home: Home, url: str, key: str, model: str) -> None:
    """Make this the endpoint in the user's settings, keeping all else in them. Raises BuddyError."""
    endpoint = _endpoint(url, key)
    chosen = {"base_url": endpoint.url.value, "api_key": endpoint.key.value or None, "model": model.strip() or None}
    rewrite_row(home.settings_file, "model", "openai", chosen)


def save_local(home: Home) -> None:
    """Make the `llama` plugin the model in the user's settings, keeping all else in them. Raises BuddyError."""
    rewrite_row(home.settings_file, "model", "llama", {})


async def _running(url: str) -> Preset | None:
    try:
        endpoint = await asyncio.to_thread(_endpoint, url, "")
    except BuddyError:
        return None
    from buddy.model.transport.lazy_connection import LazyConnection

    link = LazyConnection(endpoint, {})
    try:
        listing = await link.offered()
    finally:
        await link.close()
    for entry in listing.values():
        name = providers.provider_owning(entry.get("owned_by")).name or providers.provider_at(endpoint.address).name
        return Preset(name or tr("Local server"), endpoint.address, needs_key=False)
    return None


def _endpoint(url: str, key: str) -> "Endpoint":
    from buddy.model.endpoint import Endpoint, Sourced, clean_key
    from buddy.model.options import EndpointOptions

    guard(clean_key(key))
    where, options = tr("as entered"), EndpointOptions(timeout=_LISTING_SECONDS)
    return Endpoint(
        Sourced(url, where), Sourced(key, where if key else tr("the key")), Sourced("", where), options
    ).checked()
