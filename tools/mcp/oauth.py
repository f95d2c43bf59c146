"""Signing in to a remote server, with the SDK's OAuth. This imports the SDK."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from mcp.client.oauth import FileOAuthStore, OAuthApp, RegisteredClient, StoreKey, UserAuth, authorize_in_browser
from mcp.client.oauth import ServerSettings as OAuthSettings

from buddy.common.errors import UsageError
from buddy.config.home import Home
from buddy.text.i18n import tr
from buddy.text.secrets import guard

from ..http_client import http_client
from .settings import ServerSettings

_SECRET_FIELD = re.compile(r'"(?:access_token|refresh_token|client_secret)":\s*"([^"]+)"')


class _GuardedStore(FileOAuthStore):
    """Tokens are kept as keys are: readable by the user alone, and blanked wherever they would show."""

    async def get(self, key: StoreKey) -> str | None:
        return _guarded(await super().get(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None) -> bool:
        return await super().compare_and_set(key, expected, _guarded(value), ttl)


def _guarded(value: str | None) -> str | None:
    for secret in _SECRET_FIELD.findall(value or ""):
        guard(secret)
    return value


def auth_for(
    server: ServerSettings, home: Home, open_url: Callable[[str], Awaitable[object]] | None = None
) -> UserAuth:
    """Return a server's OAuth handler.

    Without `open_url` it only uses and renews stored tokens, so no server can open the user's browser by itself."""
    url = server.url
    app = OAuthApp(
        "Buddy",
        store=_GuardedStore(home.mcp_tokens, encryption_key=None),
        authorization_handler=partial(authorize_in_browser, open_url=open_url) if open_url else None,
        server_settings={url: _registration(server)} if server.client_id else None,
        http_client_factory=http_client,
    )
    return app.auth(url, user_id="local")


def _registration(server: ServerSettings) -> OAuthSettings:
    secret, redirect = server.client_secret or None, server.redirect_uri or None
    try:
        client = RegisteredClient(issuer=server.issuer, client_id=server.client_id, client_secret=secret)
        return OAuthSettings(client=client, redirect_uri=redirect, allow_fixed_redirect_uri=bool(redirect))
    except ValueError as error:
        raise UsageError(tr("Check the server's issuer and redirect_uri: {reason}", reason=error)) from None
