"""The options of the `chat` row."""

import os
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field

from buddy.common.environment import expanded, variables_in, withhold
from buddy.common.errors import UsageError
from buddy.common.network import is_loopback
from buddy.config.options import Options, validate
from buddy.config.settings import Row
from buddy.text.i18n import tr
from buddy.text.secrets import guard
from buddy.toolkit.options import Mode

DINGTALK = "https://api.dingtalk.com"


def _origin(text: str) -> str:
    url = urlsplit(text.strip() if "://" in text else f"https://{text.strip()}")
    if not url.hostname or not (url.scheme == "https" or (url.scheme == "http" and is_loopback(url.hostname))):
        raise ValueError(tr("Write an address that starts with https://, such as https://open.larksuite.com."))
    return f"{url.scheme}://{url.netloc}"


Origin = Annotated[str, AfterValidator(_origin)]


class _Written(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class Feishu(_Written):
    app_id: str = Field(min_length=1, description="The app's App ID.")
    app_secret: str = Field(min_length=1, repr=False, description="Its App Secret. It may be `${NAME}`.")
    domain: Origin = Field("https://open.feishu.cn", description="For Lark, `https://open.larksuite.com`.")


class DingTalk(_Written):
    client_id: str = Field(min_length=1, description="The app's Client ID, once called AppKey.")
    client_secret: str = Field(min_length=1, repr=False, description="Its Client Secret. It may be `${NAME}`.")
    domain: Origin | None = Field(None, description=f"Another server than `{DINGTALK}`.")

    @property
    def origin(self) -> str:
        return self.domain or _origin(os.environ.get("DINGTALK_OPENAPI_ENDPOINT", DINGTALK))


class Listed(_Written):
    folder: str = Field(min_length=1, description="Their folder, as a full path. It is made if it is missing.")
    name: str = Field("", description="What to call them in lists.")
    budget: float | None = Field(None, gt=0, description="The most that they may spend in a day, over `budget.person`.")


class Config(_Written):
    feishu: Feishu | None = Field(None, description="A Feishu or Lark app, which `buddy worker` connects to.")
    dingtalk: DingTalk | None = Field(None, description="A DingTalk app, likewise.")
    people: dict[str, Listed] = Field({}, description="Who is served, by their id, besides those added by a code.")
    folders: str = Field("~/Buddy", description="Where a person who is added by a code gets a folder.")
    mode: Mode = Field("default", description="The mode of everyone's turns. No mode widens what they can reach.")
    plugins: list[str] = Field([], description="More rows to run for everyone, with all that those can reach.")
    messages_per_minute: int = Field(60, gt=0, description="The most that one person may send.")


def chat_settings(rows: Mapping[str, Row]) -> Config | None:
    """Return the checked options of the `chat` row, or None if chat is not set up. Raises UsageError."""
    row = rows.get("chat")
    return validate(row, Config) if row and row.built_in and row.options and not row.disabled else None


def protect(written: str, environ: Mapping[str, str]) -> None:
    """Keep a secret out of logs, sessions and commands."""
    for name in variables_in(written):
        withhold(name)
    if all(name in environ for name in variables_in(written)):
        guard(expanded(written, environ), is_real=True)


def resolved(written: str, environ: Mapping[str, str]) -> str:
    for name in variables_in(written):
        if not environ.get(name, "").strip():
            raise UsageError(tr("{name} is not set in the worker's environment. Set it there.", name=name))
    return expanded(written, environ)
