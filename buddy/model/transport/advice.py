"""Turns an endpoint's refusal into its cause and its fix."""

import difflib
import re

from buddy.model.base import ContextOverflow, ImageRefused, ModelError, RateLimited
from buddy.model.endpoint import Endpoint
from buddy.model.providers import Provider
from buddy.model.transport.lazy_connection import LazyConnection
from buddy.model.transport.refusal import Refusal, proxy_hint
from buddy.model.transport.sse import parse
from buddy.text.i18n import tr

_MOST_NAMES = 20


async def explain_refusal(refusal: Refusal, link: LazyConnection, provider: Provider, model: str) -> ModelError:
    endpoint, kind = link.endpoint, refusal.kind(provider)
    url, retryable = endpoint.address, kind in ("rate", "busy")
    match kind:
        case "overflow":
            cause = tr("The conversation is too long for {model}. Try /compact, or start a new session.", model=model)
            if refusal.window and (endpoint.options.max_tokens or 0) > refusal.window // 2:
                cause = tr("`max_tokens` leaves too little of the window of {model}. Lower it.", model=model)
            return ContextOverflow(cause + _quoted(refusal), refusal.window)
        case "balance":
            cause = tr("The account at {url} has no balance or quota left. Top it up on the provider's site.", url=url)
            retryable = refusal.status == 402 and refusal.retry_after is not None
        case "rate":
            cause = tr("{url} is limiting your requests. Wait a little, or raise the account's limits.", url=url)
        case "key":
            cause = _wrong_key(endpoint)
        case "model":
            cause = tr("{url} has no model {model} ({where}).", url=url, model=model, where=endpoint.model.where)
            cause += offered_models_hint(list(await link.offered()), model)
        case "tools":
            cause = tr("{model} cannot call tools on this server.", model=model) + " " + how_to_enable_tools()
        case "url":
            cause = await wrong_url(link, refusal.headers.get("location"))
        case "filtered":
            cause = tr("The provider's content filter refused this conversation. Rewind it, or start a new session.")
        case "denied":
            cause = tr(
                "{url} denied access. Check that the key ({where}) may use this model, from this network and region.",
                url=url,
                where=endpoint.key.where,
            )
        case "busy":
            cause = tr("{url} failed or is overloaded. Try again later, or choose another model.", url=url)
        case "other":
            cause = tr("{url} refused the request. `buddy doctor` checks the set-up.", url=url)
    # A proxy that cannot reach a server on the user's own network answers in its place, and not in JSON.
    if kind in ("busy", "denied") and not parse(refusal.body) and (proxy := (await link.connection()).proxy):
        cause += " " + proxy_hint(proxy)
    fault = RateLimited if kind == "rate" else ModelError
    return fault(cause + _quoted(refusal), retryable=retryable, retry_after=refusal.retry_after)


def refused_image(refusal: Refusal, provider: Provider) -> ImageRefused | None:
    """Return the error for a request whose images were refused, or None if the refusal is about something else."""
    said, kind = refusal.message.lower(), refusal.kind(provider)
    about_input = kind in ("other", "filtered") or (kind == "busy" and refusal.status in (200, 500))
    if not (about_input and re.search("image|multimodal|vision|图片|图像", said)):
        return None
    too_many = re.search(r"at most \d+ image|too many images|number of (input )?images|图片数量", said)
    return ImageRefused(refusal.message, too_many=bool(too_many))


async def wrong_url(link: LazyConnection, moved_to: str | None = None) -> str:
    url, where = link.endpoint.address, link.endpoint.url.where
    cause = tr("{url} is not a chat API.", url=url) + " "
    if working := await link.working_url():
        return cause + tr("Change the URL ({where}) to {url}", where=where, url=working)
    if moved_to and moved_to.isprintable():
        moved_to = moved_to.partition("?")[0].removesuffix("/chat/completions").removesuffix("/models")
        return cause + tr("If you trust where it points, change the URL ({where}) to {url}", where=where, url=moved_to)
    return cause + tr("Check the URL ({where}) against the provider's docs: most end in one /v1.", where=where)


def offered_models_hint(names: list[str], wanted: str) -> str:
    """Return a sentence, with a leading space, that lists an endpoint's models, the nearest to `wanted` first."""
    if not names:
        return " " + tr("The provider's docs list the current names.")
    nearest = difflib.get_close_matches(wanted, names, n=_MOST_NAMES, cutoff=0) if wanted else names[:_MOST_NAMES]
    return " " + tr("It offers: {names}.", names=", ".join(nearest + ["…"] * (len(names) > _MOST_NAMES)))


def no_responses_api(endpoint: Endpoint, model: str) -> str:
    return tr(
        "{model} needs the Responses API, which {url} does not offer. Choose another model or endpoint.",
        model=model,
        url=endpoint.address,
    )


def no_models(endpoint: Endpoint) -> str:
    return tr("{url} has no models yet. Load one there, as with `ollama pull`.", url=endpoint.address)


def how_to_enable_tools() -> str:
    return tr(
        "Choose a model that is trained for tools, and start vLLM with --enable-auto-tool-choice and"
        " --tool-call-parser, or llama-server with --jinja."
    )


def _wrong_key(endpoint: Endpoint) -> str:
    url, where = endpoint.address, endpoint.key.where
    if not endpoint.key:
        return tr("{url} needs a key, and none is set beside its URL. Set {where}.", url=url, where=where)
    return tr(
        "{url} rejected the key ({where}). Check that it is current, whole, and made for this provider and region.",
        url=url,
        where=where,
    )


def _quoted(refusal: Refusal) -> str:
    said = " ".join(filter(None, [f"HTTP {refusal.status}" if refusal.status != 200 else "", refusal.message]))
    return f" [{said}]" if said else ""
