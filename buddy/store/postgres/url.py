"""The database's URL, from the settings, with its password kept out of logs and children. Light to import."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from buddy.common.environment import withhold
from buddy.common.errors import UsageError
from buddy.text.i18n import tr
from buddy.text.secrets import guard

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# A password runs to the last @ before the options, since people paste it without escaping it.
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:/?]*)(?::(?P<password>(?:(?!\?\w+=).)*))?@)?(?P<place>[^@?]*)(?P<options>\?.*)?"
)
_PASSWORD_OPTION = re.compile(r"password=([^&]+)")


def resolve_url(written: str, environ: Mapping[str, str]) -> str:
    """Return a URL that libpq and SQLAlchemy read alike. Raises UsageError, which never quotes it."""
    names = _VARIABLE.findall(written)
    if missing := [name for name in names if name not in environ]:
        raise UsageError(tr("store.url needs the environment variable {name}. Set it first.", name=missing[0]))
    given = _VARIABLE.sub(lambda name: environ[name[1]], written).strip()
    if not (parts := _URL.fullmatch(given)):
        raise malformed()
    options, password = parts["options"] or "", parts["password"] or ""
    login = [quote(unquote(part), safe="") for part in (parts["user"] or "", password)]
    url = f"postgresql://{':'.join(login).removesuffix(':')}{'@' * any(login)}{parts['place']}{options}"

    passwords = list(filter(None, [password, *_PASSWORD_OPTION.findall(options)]))
    if passwords:  # one that is a plain word can only be blanked where it stands in the URL
        for secret in (given, url, *passwords, *map(unquote, passwords)):
            guard(secret)
    else:
        guard(environ.get("PGPASSWORD", ""))
        withhold("PGPASSWORD")
    for name in names:
        if any(secret in environ[name] for secret in passwords):
            withhold(name)
    return url


def malformed() -> UsageError:
    example = "postgresql://USER:PASSWORD@HOST:5432/DATABASE"
    return UsageError(tr("store.url is not a PostgreSQL URL. Write it as {example}.", example=example))
