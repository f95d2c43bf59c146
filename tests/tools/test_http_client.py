import httpx2
import pytest

from buddy.tools.http_client import http_client
from tests.support.server import Server


async def test_each_request_of_a_tool_takes_the_proxy_that_the_models_would(monkeypatch):
    with Server() as proxy, Server() as near:
        monkeypatch.setenv("HTTP_PROXY", proxy.root.removeprefix("http://"))
        async with http_client() as client:
            await client.get("http://far.invalid/page")
            await client.get(f"{near.root}/page")
        assert (proxy.visited, near.visited) == (["http://far.invalid/page"], ["/page"])


async def test_a_wrong_proxy_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "ftp://me:hunter2@127.0.0.1")
    async with http_client() as client:
        with pytest.raises(httpx2.ProxyError, match="Correct HTTPS_PROXY") as raised:
            await client.get("http://far.invalid/page")
    assert "hunter2" not in str(raised.value)
