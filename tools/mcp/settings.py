"""How an MCP server is described, in Buddy's settings or in the JSON that other clients use."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, ConfigDict, Field, ValidationError, model_validator

from buddy.common.errors import UsageError
from buddy.common.network import is_loopback
from buddy.config.options import Options
from buddy.text.decoding import decode_settings
from buddy.text.i18n import tr
from buddy.text.secrets import guard

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth|credential|cookie|signature|(?<![a-z])pat$", re.IGNORECASE)
_PLAIN_HEADERS = {"accept", "accept-language", "content-type", "user-agent", "mcp-protocol-version"}


class ServerSettings(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = Field("", description="The program that serves on stdio. It runs on this computer.")
    args: list[str] = Field([], description="Its arguments.")
    env: dict[str, str] = Field({}, description="Its variables, besides HOME, PATH and the like.")
    cwd: str = Field(".", description="Its folder, from the workspace.")
    url: str = Field(
        "",
        validation_alias=AliasChoices("url", "serverUrl", "httpUrl"),
        description="The address of an HTTP server, in place of a command.",
    )
    headers: dict[str, str] = Field({}, description="Sent with each HTTP request.")
    client_id: str = Field("", description="For a server that wants a client to be registered before it signs in.")
    client_secret: str = Field("", description="That client's secret, if it has one.")
    issuer: str = Field("", description="The authorization server that the client is registered with.")
    redirect_uri: str = Field(
        "", description="The loopback address that the client is registered with, if it is fixed."
    )
    type: str = Field("", description="`sse` for the older HTTP transport. Otherwise `command` or `url` decides.")
    disabled: bool = Field(False, description="Do not start this server.")

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if bool(self.command) == bool(self.url) and not self.disabled:
            raise ValueError(tr("give either a command or a url"))
        if self.client_id and not self.issuer:
            raise ValueError(tr("give the issuer that the client_id is registered with"))
        return self

    @property
    def uses_oauth(self) -> bool:
        """A remote server does, unless the settings hold its credentials or they would travel unencrypted."""
        address = urlsplit(self.url)
        is_safe = address.scheme == "https" or is_loopback(address.hostname or "")
        return is_safe and not address.username and "authorization" not in map(str.lower, self.headers)

    def expanded(self, environ: Mapping[str, str]) -> Self:
        """Return the settings with `${NAME}` and `${NAME:-default}` filled in, and the secrets guarded."""

        def value_of(found: re.Match[str]) -> str:
            if (value := environ.get(found[1]) or found[2]) is None:
                raise UsageError(tr("the variable {name} is not set", name=found[1]))
            _guard_named(found[1], value)
            return value

        def fill(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: fill(item) for name, item in value.items()}
            if isinstance(value, list):
                return list(map(fill, value))
            return _VARIABLE.sub(value_of, value) if isinstance(value, str) else value

        filled = self.model_copy(update=fill(dict(self)))
        filled._guard_secrets()
        return filled

    def _guard_secrets(self) -> None:
        guard(self.client_secret)
        for name, value in self.headers.items():
            if name.lower() not in _PLAIN_HEADERS:
                guard(value.rpartition(" ")[2])  # the token, with or without its "Bearer"
        for name, value in [*self.env.items(), *re.findall(r"[?&]([^=&]+)=([^&#]+)", self.url)]:
            _guard_named(name, value)
        for password in re.findall(r"://[^/:@\s]*:([^/@\s]+)@", " ".join([self.url, *self.args, *self.env.values()])):
            guard(password)


class ForeignSettings(ServerSettings):
    """Other clients' own keys, such as `autoApprove`, are ignored."""

    model_config = ConfigDict(extra="ignore")


class Config(Options):
    servers: dict[str, ServerSettings] = Field({}, description="The MCP servers, by name.")
    mcpServers: dict[str, ForeignSettings] = Field({}, description="More servers, pasted from another client's JSON.")
    wait: float = Field(15, ge=0, description="Seconds that the first request waits for servers that are starting.")
    timeout: float = Field(120, gt=0, description="Seconds that a server has to start, and to answer a call.")
    max_tools: int = Field(90, gt=0, description="With more tools than this, the model looks up those that it needs.")


def _guard_named(name: str, value: str) -> None:
    """Register for redaction only what is named like a secret: blanking a long path would mangle every result that
    mentions it."""
    if _SECRET_NAME.search(name) and not re.match(r"[/~]|[A-Za-z]:\\|https?://", value):
        guard(value)


def parse_server(name: str, given: object) -> ServerSettings:
    try:
        return ForeignSettings.model_validate(given)
    except ValidationError as failure:
        fault = failure.errors()[0]
        reason = " ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])
        raise UsageError(tr("The MCP server {name} is set up wrongly: {reason}.", name=name, reason=reason)) from None


def read_servers(path: Path) -> dict[str, Any]:
    """Return what an `mcp.json` lists, if there is one. Blocks."""
    try:
        text = decode_settings(path.read_bytes())
        import json5  # editors allow comments and trailing commas in this file

        data = json5.loads(text)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UsageError(tr("Cannot read {name}: {reason}.", name=path, reason=error)) from None
    servers = data.get("mcpServers", data.get("servers")) if isinstance(data, dict) else None
    if not isinstance(servers, dict):
        raise UsageError(tr("{path} lists no servers. Put them under mcpServers.", path=path))
    return servers
