"""An httpx transport that follows Buddy's proxy policy. This imports httpx, so it loads on first use."""

import asyncio
import os

import httpx2

from buddy.common.network import proxy_for


class ProxyTransport(httpx2.AsyncBaseTransport):
    """Chooses the proxy for each request, since a redirect or a sign-in can take one client to several hosts."""

    def __init__(self) -> None:
        self._tls = httpx2.create_ssl_context()
        self._transports: dict[str | None, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = await asyncio.to_thread(proxy_for, str(request.url), os.environ)
        if proxy not in self._transports:
            try:
                self._transports[proxy] = httpx2.AsyncHTTPTransport(verify=self._tls, proxy=proxy)
            except (ValueError, httpx2.InvalidURL):  # their words may quote the proxy's password
                raise httpx2.ProxyError("The proxy is not an http, https or socks5 URL. Correct HTTPS_PROXY.") from None
        return await self._transports[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()
