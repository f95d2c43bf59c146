"""The account's settings, and its two servers."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, model_validator

from buddy.common.environment import expanded, variables_in, withhold
from buddy.common.network import is_this_computer
from buddy.config.options import Options
from buddy.text.i18n import tr
from buddy.text.secrets import REDACTED, guard
from buddy.toolkit.tool import ToolError

from .providers import provider_of

if TYPE_CHECKING:
    from buddy.common.smtp import Server

ADDRESS = re.compile(r"[\w!#$%&'*+/=^`{|}~-]+(?:\.[\w!#$%&'*+/=^`{|}~-]+)*@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
_HOST = r"s?://[\w.\[\]:-]+/?"


class Config(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    address: str = Field("", description="Your mail address. Without one, a draft is saved as an .eml file.")
    password: str = Field("", repr=False, description="Its app password or authorization code. It may be `${NAME}`.")
    imap: str = Field("", pattern=f"^(imap{_HOST})?$", description="As in `imaps://HOST`, unless Buddy knows it.")
    smtp: str = Field("", pattern=f"^(smtp{_HOST})?$", description="As in `smtps://HOST`, unless Buddy knows it.")
    user: str = Field("", pattern=r"^[!-~]*$", description="The name to log in with, if it is not the address.")
    name: str = Field("", description="Your name, as recipients see it.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.address and not ADDRESS.fullmatch(self.address):
            raise ValueError(tr("{text} is not a mail address.", text=self.address))
        if self.address and not (self.imap and self.smtp):
            if not (provider := provider_of(self.address)):
                raise ValueError(tr("Buddy does not know this provider's servers. Give `imap` and `smtp`."))
            if not provider.imap:
                raise ValueError(tr(provider.advice))
        for url in (self.imap, self.smtp):
            _ = urlsplit(url).port  # raises ValueError for a bad one
        return self


class Account:
    def __init__(self, config: Config, environ: Mapping[str, str]) -> None:
        self.address, self.name, self._config = config.address, config.name, config
        names = variables_in(config.password)
        for name in names:
            withhold(name)
        self._missing = [name for name in names if not environ.get(name, "").strip()]
        self._password = "" if self._missing else expanded(config.password, environ)
        guard(self._password, is_real=True)

    @property
    def imap(self) -> "Server":
        provider = provider_of(self.address)
        return self._server(self._config.imap or (provider.imap if provider else ""))

    @property
    def smtp(self) -> "Server":
        provider = provider_of(self.address)
        return self._server(self._config.smtp or (provider.smtp if provider else ""))

    def hide_password(self, text: str) -> str:
        """Return a mail's or a server's words without the password, even one that is too short for `redact`."""
        return text.replace(self._password, REDACTED) if len(self._password) >= 6 else text

    def _server(self, url: str) -> "Server":
        from buddy.common.smtp import Security, Server

        if self._missing:
            raise ToolError(
                f"The mail password is in the variable {self._missing[0]}, which is not set. Tell the user."
            )
        parts = urlsplit(url)
        host = parts.hostname or ""
        security: Security = "tls" if parts.scheme.endswith("s") else "none" if is_this_computer(host) else "starttls"
        return Server(
            host, parts.port or _PORTS[parts.scheme], security, self._config.user or self.address, self._password
        )
