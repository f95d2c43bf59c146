"""The keys that this process knows, so that none is stored, logged, shown or handed to a child."""

REDACTED = "[redacted by buddy]"

_secrets: list[str] = []


def guard(secret: str, *, is_real: bool = False) -> None:
    """Keep `secret` out of everything that passes through `redact`. One that `is_real` is never a placeholder."""
    # Local servers take placeholders such as "ollama" or "not-needed", and blanking those would mangle ordinary text.
    is_long = len(secret) >= (12 if is_real else 20)  # an app password is 16 letters
    looks_random = is_long or (len(secret) >= 8 and any(character.isdigit() for character in secret))
    if looks_random and secret not in _secrets:
        _secrets.append(secret)
        _secrets.sort(key=len, reverse=True)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, REDACTED)
    return text


def redact_start(text: str) -> tuple[str, str]:
    """Redact text that will go on. Return what is safe to show, and an end that may be the start of a key."""
    text = redact(text)
    starts = range(max(len(text) - len(_secrets[0]), 0), len(text)) if _secrets else ()
    cut = next((start for start in starts if any(key.startswith(text[start:]) for key in _secrets)), len(text))
    return text[:cut], text[cut:]
