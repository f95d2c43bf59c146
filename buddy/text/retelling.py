"""Buddy's own sentences in the reader's language, whichever process logged them. A worker may speak another."""

from functools import cache

from buddy.text.i18n import LANGUAGES, catalog, language
from buddy.text.templates import Templates

_ENDINGS = (".", "?", "。", "？")


def retold(text: str) -> str:
    """Return a notice, an error or a question's reason in the current language. Give it none of the user's own text."""
    return text if not text or (language() == "en" and text.isascii()) else _into(language()).translate(text)


@cache
def _into(code: str) -> Templates:
    """Only whole sentences count, since a label such as "in {folder}" would fit almost anything."""
    sentences = {
        catalog(other).get(english, english): catalog(code).get(english, english)
        for other in LANGUAGES
        if other != code
        for english in catalog(other) or catalog(code)
        if any(ending in english for ending in _ENDINGS) and english.count(" ") > 1 and "{{" not in english
    }
    return Templates(sentences)
