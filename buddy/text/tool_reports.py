"""What a tool told the model, in the user's language.

Tools write English, and the log keeps it. `locales/LANGUAGE.tools.json` gives their sentences with `{}` for each value,
and a line that fits one is translated as it is shown. Any other line, such as a plugin's, stays as it is."""

from functools import cache

from buddy.text.i18n import catalog, language
from buddy.text.templates import Templates


def translated(text: str) -> str:
    return text if language() == "en" else _templates(language()).translate(text)


@cache
def _templates(code: str) -> Templates:
    return Templates(catalog(f"{code}.tools"))
