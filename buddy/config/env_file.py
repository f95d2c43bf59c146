"""A workspace's `.env`. It is read without `${...}` expansion and never enters the process environment."""

import io
import re
import unicodedata
from pathlib import Path

from buddy.text.decoding import decode_settings

PREFIXES = ("OPENAI", "DEEPSEEK")

_OURS = re.compile(rf"^\W*(?:export\s+|set\s+|env:)?((?:{'|'.join(PREFIXES)})_\w+)\s*[=:]\s*(.*)", re.I)
_CURLY_QUOTES = str.maketrans("“”‘’", "\"\"''")


def read_env_file(folder: Path) -> dict[str, str]:
    """Return the endpoint's variables. Raises OSError if the file is there and cannot be read."""
    path = folder / ".env"
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    values: dict[str, str | None] = {}
    # A line at a time, so that an unclosed quote in some other program's variable cannot swallow ours.
    for line in map(clean_pasted, decode_settings(path.read_bytes()).split("\n")):
        if not line.startswith(("#", ";", "//")) and (found := _OURS.match(line)):
            name, written = found[1].upper(), found[2]
            parsed = dotenv_values(stream=io.StringIO(f"{name}={written}"), interpolate=False)
            values[name] = "" if written.startswith("#") else parsed.get(name, written.strip("\"'"))
    return {name: value.strip() for name, value in values.items() if value and value.strip()}


def env_file_url(folder: Path) -> str:
    """Return the URL that the file would send requests to. Trust is bound to it."""
    try:
        values = read_env_file(folder)
    except OSError:
        return ""
    return next(filter(None, (values.get(f"{prefix}_BASE_URL") for prefix in PREFIXES)), "")


def clean_pasted(text: str) -> str:
    """Undo what input methods and web pages do to pasted text: full-width signs, curly quotes, invisible marks."""
    plain = unicodedata.normalize("NFKC", text).translate(_CURLY_QUOTES)
    return "".join(character for character in plain if unicodedata.category(character) != "Cf").strip()
