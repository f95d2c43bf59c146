"""Errors whose message is written for the user: it names the cause and the next step."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec

from buddy.text.i18n import tr


class BuddyError(Exception):
    """Something failed, and the message says what to do about it."""

    exit_status = 1


class UsageError(BuddyError):
    """A flag or a setting is wrong."""

    exit_status = 2


def explain(error: BaseException) -> str:
    """Return one line about any error, with no traceback."""
    return str(error) if isinstance(error, BuddyError) else f"{type(error).__name__}: {error}"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that offers the nearest known name or else lists them."""
    names = sorted(known)
    if nearest := difflib.get_close_matches(word, names, n=1):
        return " " + tr("Did you mean {name}?", name=nearest[0])
    return " " + tr("The choices are: {names}.", names=", ".join(names)) if names else ""


def require_extra(module: str, extra: str) -> None:
    """Refuse to go on without an optional dependency, giving the command that adds it."""
    if find_spec(module) is None:
        from buddy.common.installation import command_to_add, is_from_installer

        if is_from_installer():
            raise UsageError(tr("The Windows installer lacks {extra}. Install Buddy with uv to get it.", extra=extra))
        raise UsageError(
            tr("This needs the {extra} extra. Add it with: {command}", extra=extra, command=command_to_add(extra))
        )
