"""The environment that a child process gets."""

import os
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from buddy.text.secrets import redact

NOBODY_AT_THE_KEYBOARD = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",
    "TERM": "dumb",
}
"""Keeps a program without a terminal from waiting for a person, or holding back its output."""

_KEYS = {"OPENAI_API_KEY", "DEEPSEEK_API_KEY", "E2B_API_KEY"}
_withheld: set[str] = set()
_SECRET_NAME = re.compile(
    r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|CONNECTION_?STRING|WEBHOOK|(API|ACCESS|PRIVATE|ACCOUNT)_?KEY"
    r"|TOKEN(?![A-Z])|_(KEY|PASS|PWD|PAT|AUTH|COOKIE|DSN|SK)$",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NAMES_A_PLACE = re.compile(r"_(FILE|PATH|DIR)$", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"://[^/:@\s]*:[^/@\s]+@")


def variables_in(text: str) -> list[str]:
    """Return the names in a setting's `${NAME}`s."""
    return _VARIABLE.findall(text)


def expanded(text: str, environ: Mapping[str, str]) -> str:
    """Return a setting with the values of its variables, which must be set."""
    return _VARIABLE.sub(lambda found: environ[found[1]].strip(), text).strip()


def withhold(name: str) -> None:
    """Keep a variable from children, for a password that is too plain for `redact` to know."""
    _withheld.add(name.upper())


def has_password(url: str) -> bool:
    return bool(_URL_WITH_PASSWORD.search(url))


def secret_variables(environ: Mapping[str, str], passed: Collection[str] = ()) -> list[str]:
    """Return the names of the variables that hold a secret, apart from Buddy's own keys and those that are `passed`."""
    skipped = _KEYS | {name.upper() for name in passed}
    return sorted(name for name, value in environ.items() if name.upper() not in skipped and _is_secret(name, value))


def _is_secret(name: str, value: str) -> bool:
    if name.upper() in _withheld or redact(value) != value:
        return True
    if name.upper().endswith("_PROXY"):  # without it, no command could reach the network
        return False
    return has_password(value) or bool(value and _SECRET_NAME.search(name) and not _NAMES_A_PLACE.search(name))


def withheld_variables(environ: Mapping[str, str], passed: Collection[str] = ()) -> set[str]:
    """Return the names of all the variables that a child does not get."""
    return {*secret_variables(environ, passed), *(name for name in environ if name.upper() in _KEYS)}


def users_environment(environ: Mapping[str, str], passed: Collection[str] = ()) -> dict[str, str]:
    """Return the user's own environment: without Buddy's keys and virtualenv, or any secret that is not `passed`."""
    withheld = withheld_variables(environ, passed)
    kept = {name: value for name, value in environ.items() if name not in withheld}
    if sys.prefix != sys.base_prefix:
        own = Path(sys.prefix).resolve()
        if "VIRTUAL_ENV" in kept and Path(kept["VIRTUAL_ENV"]).resolve() == own:
            del kept["VIRTUAL_ENV"]
            kept.pop("VIRTUAL_ENV_PROMPT", None)
        folders = kept.get("PATH", os.defpath).split(os.pathsep)
        kept["PATH"] = os.pathsep.join(folder for folder in folders if Path(folder).parent.resolve() != own)
    return kept
