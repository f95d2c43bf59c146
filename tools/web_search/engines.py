"""How the search services differ, as data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

EngineName = Literal["bocha", "tavily", "searxng"]


@dataclass(frozen=True, kw_only=True)
class Engine:
    label: str
    url: str = ""
    """Empty for a service that the user hosts."""
    path: str
    method: Literal["GET", "POST"] = "POST"
    key_variable: str = ""
    """Empty if no key is needed."""
    fields: Callable[[str, int], dict[str, Any]]
    """The request, given the query and how many results are wanted."""
    results: tuple[str, ...] = ("results",)
    """The keys that lead to the list of results."""
    title: str = "title"
    excerpts: tuple[str, ...] = ("content",)
    """The best first."""
    date: str
    failures: str = ""
    """The key that lists the sources which did not answer."""
    if_forbidden: str = "The user must check web_search.api_key in the settings, and the account's balance."


ENGINES: dict[EngineName, Engine] = {
    "bocha": Engine(
        label="Bocha",
        url="https://api.bochaai.com",
        path="/v1/web-search",
        key_variable="BOCHA_API_KEY",
        fields=lambda query, count: {"query": query, "count": count, "summary": True},
        results=("data", "webPages", "value"),
        title="name",
        excerpts=("summary", "snippet"),
        date="datePublished",
    ),
    "tavily": Engine(
        label="Tavily",
        url="https://api.tavily.com",
        path="/search",
        key_variable="TAVILY_API_KEY",
        fields=lambda query, count: {"query": query, "max_results": count, "include_published_date": True},
        date="published_date",
    ),
    "searxng": Engine(
        label="SearXNG",
        path="/search",
        method="GET",
        fields=lambda query, count: {"q": query, "format": "json"},
        date="publishedDate",
        failures="unresponsive_engines",
        if_forbidden="The user must list json under search.formats in SearXNG's settings.",
    ),
}
