"""The `web_search` plugin. Its tool is offered once the settings name a search service."""

import asyncio
from typing import Any, Self

from pydantic import Field, model_validator

from buddy.common.coerce import mapping, mappings
from buddy.common.errors import UsageError
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import guard
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..http_client import as_data, http_client
from .engines import ENGINES, Engine, EngineName

_LONGEST_EXCERPT = 800
_REFUSALS = (401, 402, 403, 432, 433)  # the last two are Tavily's, for a plan's limits


class Config(Options):
    engine: EngineName | None = Field(None, description="The search service: `bocha`, `tavily` or `searxng`.")
    api_key: str = Field("", description="Its key. The default is `BOCHA_API_KEY` or `TAVILY_API_KEY`.")
    url: str = Field("", pattern=r"^(https?://\S+)?$", description="Its address. SearXNG needs one.")
    results: int = Field(8, ge=1, le=20, description="How many results a search gives.")
    timeout: float = Field(30, gt=0, description="Seconds that a search may take.")

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.engine and not (self.url or ENGINES[self.engine].url):
            raise ValueError(tr("{name} needs a url.", name=self.engine))
        return self


class Query(Arguments):
    query: str = Field(min_length=1)


def apply(ctx: PluginContext, config: Config) -> None:
    if config.engine is None:
        return
    engine = ENGINES[config.engine]
    key = (config.api_key or ctx.get(WORKSPACE_CONFIG).environ.get(engine.key_variable, "")).strip()
    guard(key)
    if (engine.key_variable and not key) or not (key.isascii() and key.isprintable()):
        advice = tr("Set web_search.api_key, or the variable {name}.", name=engine.key_variable)
        raise UsageError(tr("{name} needs a valid key.", name=engine.label) + f" {advice}")

    async def run(call: Call, wanted: Query) -> str:
        found = _results(engine, await _ask(engine, config, key, wanted.query))[: config.results]
        entries = [f"{number}. {_entry(engine, result)}" for number, result in enumerate(found, 1)]
        return as_data("\n\n".join(entries)) or "No results. Try other words."

    description = "Search the web. Cite each result's URL and date; read more with web_fetch."
    ctx.tool(Tool("web_search", description, Query, run, "read", _preview, timeout=config.timeout))


async def _preview(call: Call, wanted: Query) -> Preview:
    return Preview(title=wanted.query, subject=wanted.query)


async def _ask(engine: Engine, config: Config, key: str, query: str) -> Any:
    url = (config.url or engine.url).rstrip("/").removesuffix(engine.path) + engine.path
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    client = await asyncio.to_thread(http_client, headers=headers, timeout=None)
    import httpx2

    fields = engine.fields(query, config.results)
    try:
        async with client:
            response = await (
                client.get(url, params=fields) if engine.method == "GET" else client.post(url, json=fields)
            )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"Could not reach {engine.label}: {str(error) or type(error).__name__}") from None
    if not response.is_success:
        advice = engine.if_forbidden if response.status_code in _REFUSALS else ""
        said = as_data(one_line(response.text, 200))
        raise ToolError(f"{engine.label} answered HTTP {response.status_code}: {said} {advice}".strip())
    try:
        return response.json()
    except ValueError:
        raise ToolError(f"{engine.label} did not answer in JSON. The user must check web_search.url.") from None


def _results(engine: Engine, reply: Any) -> list[dict[str, Any]]:
    if mapping(reply).get(engine.results[0]) is None:  # an error, under status 200
        raise ToolError(f"{engine.label} did not search: {as_data(one_line(str(reply), 200))}")
    found: object = reply
    for key in engine.results:
        found = mapping(found).get(key)
    results = [result for result in mappings(found) if result.get("url")]
    if not results and (failures := mapping(reply).get(engine.failures)):
        raise ToolError(
            f"{engine.label} could not search, as its sources failed: {as_data(one_line(str(failures), 400))}"
        )
    return results


def _entry(engine: Engine, result: dict[str, Any]) -> str:
    excerpt = next(filter(None, map(result.get, engine.excerpts)), "")
    lines = [result.get(engine.title) or "Untitled", f"Source: {result['url']}"]
    lines += [f"Date: {result.get(engine.date) or 'not given'}", excerpt]
    return "\n".join(one_line(str(line), _LONGEST_EXCERPT) for line in lines).strip()
