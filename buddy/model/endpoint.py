"""Where requests go, and where the user said so: errors point back at the line to change."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from buddy.common.errors import UsageError
from buddy.common.network import is_this_computer
from buddy.config.env_file import clean_pasted
from buddy.model.options import EndpointOptions
from buddy.model.providers import provider_at
from buddy.text.i18n import tr
from buddy.text.secrets import guard


@dataclass(frozen=True)
class Sourced:
    """A value, perhaps empty, and the place that gave it or would, such as "OPENAI_API_KEY in /app/.env"."""

    value: str = field(repr=False)
    where: str

    def __bool__(self) -> bool:
        return bool(self.value)


@dataclass(frozen=True)
class Endpoint:
    url: Sourced
    key: Sourced
    model: Sourced
    options: EndpointOptions = field(default_factory=EndpointOptions)

    @property
    def address(self) -> str:
        """The URL without a password or a query, fit to show and to store."""
        parts = urlsplit(self.url.value)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def checked(self) -> "Endpoint":
        """Return the endpoint with the URL and the key as they were meant. Raises UsageError if they cannot work."""
        key = clean_key(self.key.value)
        if not re.fullmatch(r"[!-~]*", key):
            message = tr("The key ({where}) has a space or a character that no key has.", where=self.key.where)
            raise UsageError(message + " " + tr("Copy it again from your provider's site."))
        if key.startswith("${"):
            raise UsageError(
                tr("The key ({where}) names a variable, which is not expanded there.", where=self.key.where)
                + " "
                + tr("Write the key itself, or leave it out to use your own.")
            )
        return Endpoint(_clean_url(self.url), Sourced(key, self.key.where), self.model, self.options)


def clean_key(key: str) -> str:
    return re.sub(r"(?i)^bearer\s+", "", clean_pasted(key).strip("\"'"))


def guard_url(url: str) -> None:
    """Register a URL's secrets for redaction. A URL may carry a password, or a key in its query."""
    if found := re.search(r"//[^/:@]*:([^/]*)@", url):
        guard(found[1])
    for name, value in parse_qsl(url.partition("?")[2]):
        if re.search("key|token|secret|sig", name, re.I):
            guard(value)


def _clean_url(url: Sourced) -> Sourced:
    text = clean_pasted(url.value).strip("\"'")
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = parts.hostname or "", parts.port
        scheme = parts.scheme or ("http" if is_this_computer(host) or port not in (None, 443) else "https")
        valid = scheme in ("http", "https") and re.fullmatch(r"[\w.:%-]+", host) and not re.search(r"\s", text)
    except ValueError:
        valid = False
    if not valid or (not parts.scheme and text.startswith("sk-")):  # a key on the wrong line must not reach DNS
        raise UsageError(
            tr("The URL ({where}) is not a web address. Write it like https://api.example.com/v1.", where=url.where)
        )
    path = re.sub(r"/(chat/completions|completions|responses|models)$", "", re.sub("/+", "/", parts.path).rstrip("/"))
    if path in ("", "/openai") and (provider := provider_at(f"//{parts.netloc}")).per_account:
        path = urlsplit(provider.url).path  # its portal shows the address without one
    return Sourced(urlunsplit((scheme, parts.netloc, path, parts.query, "")), url.where)
