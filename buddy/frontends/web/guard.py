"""Who may use the page. Whoever does can run commands as the user, so every request is checked."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from buddy.common.network import is_loopback
from buddy.frontends.web.language import browser_language
from buddy.text.i18n import speaking, tr


class Guard:
    """The link's token is traded for a cookie. A browser sends its cookies to every port of a host, so the cookie is
    not the token, and it opens only the page: the terminal and files need the token too, which the page keeps."""

    def __init__(self, bind: str) -> None:
        self.token, self._cookie = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        self.nonce = secrets.token_urlsafe(16)
        self._public = not is_loopback(bind)
        self._names = {bind.lower(), socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        with speaking(browser_language(request)):
            self._require_our_page(request)
            name = f"buddy-{urlsplit(f'//{request.host}').port or 80}"
            is_link = request.path == "/" and _same(request.query.get("token", ""), self.token)
            has_token = _same(request.match_info.get("token", self.token), self.token)
            if not (is_link or (has_token and _same(request.cookies.get(name, ""), self._cookie))):
                raise web.HTTPForbidden(text=tr("Open the link that `buddy web` printed. It is new at each start."))
        response = await handler(request)
        if is_link:
            # Lax, since a strict cookie is withheld on reloading a page that was reached from another site.
            response.set_cookie(name, self._cookie, httponly=True, samesite="Lax")
        return response

    def _require_our_page(self, request: web.Request) -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._is_ours(host):
            raise web.HTTPForbidden(text=tr("Buddy does not answer to this name. Use the link that it printed."))
        if (origin or "token" in request.match_info) and origin not in (f"http://{host}", f"https://{host}"):
            raise web.HTTPForbidden(text=tr("Another site may not use this page."))

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.setdefault(  # the viewer has a policy of its own
            "Content-Security-Policy",
            f"default-src 'self'; script-src 'nonce-{self.nonce}'; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
        )
        response.headers.setdefault("Cache-Control", "no-cache")  # or an upgrade would run the old scripts
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Opener-Policy"] = "same-origin"

    def _is_ours(self, host: str) -> bool:
        """Tell whether a request is addressed to this server.

        Any site can point a name of its own at this computer, but not an address. Tunnels change the port."""
        try:
            parts = urlsplit(f"//{host}")
            name, _ = parts.hostname or "", parts.port
            if not self._public or is_loopback(name):
                return is_loopback(name)
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _same(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
