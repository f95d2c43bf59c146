"""The `otel` plugin: turns, requests and calls as OpenTelemetry spans. No bundle has it, so it is off by default."""

import asyncio
import importlib
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from pydantic import Field

from buddy.agent import hooks
from buddy.common.environment import withhold
from buddy.common.errors import require_extra
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.kernel.bus import EVERYTHING
from buddy.kernel.context import Context
from buddy.text.i18n import tr
from buddy.text.secrets import guard

inject = [WORKSPACE_CONFIG]

_HEADER_VARIABLES = ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS")


class Config(Options):
    endpoint: str | None = Field(
        None,
        pattern="^https?://",
        description="A collector's OTLP/HTTP address. By default, `OTEL_EXPORTER_OTLP_ENDPOINT` or this computer.",
    )
    headers: dict[str, str] = Field({}, description="Sent with each export, beside `OTEL_EXPORTER_OTLP_HEADERS`.")
    content: bool = Field(False, description="Also export messages, arguments, results and the words of errors.")
    timeout: float = Field(3, gt=0, description="Seconds for which one export is tried, and so may delay an exit.")


async def apply(ctx: Context, config: Config) -> None:
    # Several distributions share these packages, and looking inside one that is missing would raise.
    for module in accumulate(["opentelemetry", ".exporter", ".otlp", ".proto", ".http"]):
        require_extra(module, "otel")
    _guard_headers(ctx, config)
    await asyncio.to_thread(importlib.import_module, f"{__name__}.export")  # which is slow
    from buddy.agent.builtin.otel.export import start_provider
    from buddy.agent.builtin.otel.spans import Spans

    loop = asyncio.get_running_loop()
    warning = tr("Traces could not be sent, and some are lost. Check the collector, and the {row} row.", row=ctx.row)
    provider = await asyncio.to_thread(
        start_provider,
        _traces_url(config.endpoint) if config.endpoint else None,
        config.headers,
        config.timeout,
        lambda: loop.call_soon_threadsafe(ctx.warn, warning),
    )
    ctx.defer(lambda: asyncio.to_thread(provider.shutdown))
    spans = Spans(provider.get_tracer("buddy"), content=config.content)
    ctx.defer(spans.close)
    ctx.on(hooks.TURN_RUNS, spans.turn_runs)
    ctx.on(hooks.BEFORE_ATTEMPT, spans.request_begins)
    ctx.on(hooks.SESSION_CLOSED, spans.session_closed)
    ctx.on(EVERYTHING, spans.hear)


def _traces_url(endpoint: str) -> str:
    """Return the URL that takes traces. People give a collector's base address as often as the whole one."""
    parts = urlsplit(endpoint)
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/v1/traces") + "/v1/traces").geturl()


def _guard_headers(ctx: Context, config: Config) -> None:
    values = list(config.headers.values())
    for name in _HEADER_VARIABLES:
        withhold(name)
        pairs = ctx.get(WORKSPACE_CONFIG).environ.get(name, "").split(",")
        values += [unquote(pair.partition("=")[2]) for pair in pairs]
    for value in values:
        guard(value.rpartition(" ")[2])  # without "Bearer"
