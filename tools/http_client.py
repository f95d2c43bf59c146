"""HTTP clients for tools, and the text that they bring in."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx2


def http_client(**options: Any) -> "httpx2.AsyncClient":
    """Return a client that follows Buddy's proxy policy. This blocks while it loads the certificates."""
    import httpx2

    from .proxy_transport import ProxyTransport

    return httpx2.AsyncClient(transport=ProxyTransport(), trust_env=False, **options)


def as_data(text: str) -> str:
    """Return text from the web, without the tags in which Buddy itself speaks to the model."""
    return re.sub(r"<(?=\s*/?\s*reminder)", "&lt;", text, flags=re.IGNORECASE)
