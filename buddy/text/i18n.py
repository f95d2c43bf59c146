"""Interface text is written in English and translated on the way out. Text for the model is never translated."""

import contextlib
import functools
import json
import os
from collections.abc import Iterator
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "简体中文"}

_language = _choice = "en"
_auto_language = ""
_translations: dict[str, str] = {}


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, a literal, and fill in its `{fields}`."""
    return _translations.get(text, text).format(**values)


def later(text: str, /) -> str:
    """Mark a literal that is passed to `tr` when it is shown, since the language can change after import."""
    return text


def language() -> str:
    return _language


def set_language(choice: str = "auto") -> None:
    """Use one of LANGUAGES; anything else follows the browser if there is one, or the locale."""
    global _choice, _language, _translations
    _choice, _language = choice, choice if choice in LANGUAGES else _auto_language or _from_locale()
    _translations = catalog(_language)


def set_auto_language(code: str) -> None:
    """Set what `auto` means from now on: the language of the browser that shows Buddy."""
    global _auto_language
    _auto_language = code
    set_language(_choice)


@contextlib.contextmanager
def speaking(code: str) -> Iterator[None]:
    """Translate for one visitor. The language is the whole process's, so await nothing inside."""
    before = _choice
    set_language(code)
    try:
        yield
    finally:
        set_language(before)


@functools.cache
def catalog(code: str) -> dict[str, str]:
    """Return a language's translations, by their English."""
    file = Path(__file__).parents[1] / "locales" / f"{code}.json"
    return json.loads(file.read_bytes()) if file.exists() else {}


def _from_locale() -> str:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), None)
    if name is None:  # Windows sets none of them
        import locale

        name = locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"
