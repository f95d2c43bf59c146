"""The channels' URLs, secrets and passwords: read from the environment, and kept out of everything else."""

import contextlib
import re
from collections.abc import Mapping

from buddy.common.environment import expanded, variables_in, withhold
from buddy.common.errors import BuddyError
from buddy.queue.notify.settings import Config
from buddy.text.i18n import tr
from buddy.text.secrets import REDACTED, guard, redact

_TOKEN_IN_URL = re.compile(
    r"(?:key|token|secret|sig\w*|code)=([^&#]+)"
    r"|://[^/:@]*:([^/]+)@"
    r"|(?<!/)/([\w-]{16,})(?=[/?#]|$)",
    re.IGNORECASE,
)
_SHORTEST_HIDDEN = 4


class Credentials:
    """A variable that is not set fails the delivery, not the start: it may be set only where the worker runs."""

    def __init__(self, config: Config, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._secrets: set[str] = set()
        for webhook in config.webhooks:
            self._keep(webhook.url)
            self._keep(webhook.secret)
        if config.email:
            self._keep(config.email.password)

    def resolve(self, written: str) -> str:
        for name in variables_in(written):
            if not self._environ.get(name, "").strip():
                raise BuddyError(tr("{name} is not set in the worker's environment. Set it there.", name=name))
        return expanded(written, self._environ)

    def hide(self, text: str) -> str:
        """Redact a text, and also hide the passwords that are too plain for `redact` to blank everywhere."""
        text = redact(text)
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return text

    def _keep(self, written: str) -> None:
        for name in variables_in(written):
            withhold(name)
        with contextlib.suppress(BuddyError):
            value = self.resolve(written)
            for secret in (value, *map("".join, _TOKEN_IN_URL.findall(value))):
                if len(secret) >= _SHORTEST_HIDDEN:
                    guard(secret)
                    self._secrets.add(secret)
