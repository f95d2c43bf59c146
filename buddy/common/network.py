"""Decides which proxy a request takes. The model, the tools and the webhooks all ask here.

The standard library finds the desktop's proxy. NO_PROXY is matched here, because `urllib` ignores the address ranges,
`*.` prefixes and IPv6 addresses that people put in it, and so would send requests for a server on their own network to
the proxy. `test_which_proxy_is_taken` has these cases.
"""

import contextlib
import ipaddress
import sys
from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlsplit

_SCHEMES = {"": "http", "socks": "socks5"}


def is_loopback(host: str) -> bool:
    """Tell whether a host is a loopback address or `localhost`, which no DNS server can point elsewhere."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_this_computer(host: str) -> bool:
    """Tell whether a host is meant to be this computer. That includes 0.0.0.0 and the names under `.localhost`."""
    return host in ("0.0.0.0", "::") or is_loopback(host) or host.rstrip(".").rpartition(".")[2] == "localhost"


def proxy_for(address: str, environ: Mapping[str, str], chosen: str | Literal[False] | None = None) -> str | None:
    """Return the proxy for a URL: the `chosen` one, else the environment's, else the desktop's. It may block.

    There is none for this computer, or if `chosen` is False."""
    url = urlsplit(address)
    host, host_and_port = url.hostname or "", url.netloc.rpartition("@")[2]
    if is_this_computer(host) or chosen is False:
        return None
    if not chosen:
        found = _from_environment(environ) or _from_desktop(host)
        if any(_exempts(entry, host, host_and_port) for entry in found.get("no", "").lower().replace(",", " ").split()):
            return None
        chosen = found.get(url.scheme) or found.get("all")
    if not chosen:
        return None
    scheme, _, address = chosen.strip().rpartition("://")
    return f"{_SCHEMES.get(scheme.lower(), scheme.lower())}://{address}"


def _from_environment(environ: Mapping[str, str]) -> dict[str, str]:
    names = {kind: f"{kind}_proxy" for kind in ("http", "https", "all", "no")}
    return {kind: value for kind, name in names.items() if (value := environ.get(name) or environ.get(name.upper()))}


def _from_desktop(host: str) -> dict[str, str]:
    """Return the desktop's proxies by scheme. Only Windows and macOS keep a proxy outside the environment."""
    if sys.platform not in ("win32", "darwin"):
        return {}
    from urllib.request import getproxies, proxy_bypass

    return {} if proxy_bypass(host) else getproxies()


def _exempts(entry: str, host: str, host_and_port: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lstrip("*.")
    return entry == "*" or any(name == domain or name.endswith(f".{domain}") for name in (host, host_and_port))
