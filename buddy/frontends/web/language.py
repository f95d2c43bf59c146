"""Which of Buddy's languages a browser asks for."""

import re

from aiohttp import web

from buddy.text.i18n import LANGUAGES, language

_WISH = re.compile(r"([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")


def browser_language(request: web.Request) -> str:
    """Return the language that the browser ranks highest, or English. A client that names none gets this computer's."""
    header = request.headers.get("Accept-Language", "").lower()
    wishes = [(code, float(weight or 1)) for code, weight in _WISH.findall(header)]
    known = [(code, weight) for code, weight in wishes if code in LANGUAGES and weight > 0]
    return max(known, key=lambda wish: wish[1])[0] if known else "en" if wishes else language()
