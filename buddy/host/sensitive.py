"""Which paths are secret or protected, by name alone. Policy, search and the sandbox share these answers.

Case is ignored, as many file systems ignore it. Resolve links first."""

import re
from pathlib import PurePath

PLACEHOLDERS = (".git", ".buddy", ".env")
"""While a confined command runs, the workspace has an empty folder for each that it lacked."""

_SECRET = re.compile(
    r"\.env([._-].*)?|.+\.env"
    r"|id_(rsa|dsa|ecdsa|ed25519).*|ssh_host_.+_key|.+\.(pem|key|p8|p12|pfx|ppk|jks|keystore)",
    re.IGNORECASE | re.DOTALL,
)
_PUBLIC = re.compile(
    r".*\.(pub|example|sample|template|dist)|(example|sample)\.env|(cacert|ca-bundle|chain|fullchain)\.pem",
    re.IGNORECASE,
)


def is_secret(path: PurePath) -> bool:
    """Tell whether a path is an `.env` file (not `.env.example`), or a private key."""
    in_key_folder = path.parent.name.lower() == ".ssh" and not _PUBLIC.fullmatch(path.name)
    return in_key_folder or is_secret_name(path.name)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET.fullmatch(name)) and not _PUBLIC.fullmatch(name)


def is_protected(path: PurePath, workspace: PurePath) -> bool:
    """Tell whether a path is at or under a `.git`, `.buddy` or `.env*` in the workspace.

    The caller checks Buddy's home."""
    return path.is_relative_to(workspace) and any(map(is_protected_name, path.relative_to(workspace).parts))


def is_protected_name(name: str) -> bool:
    name = name.lower().rstrip(". ")  # Windows drops these, so ".git." is ".git" there
    return name in (".git", ".buddy") or name.startswith(".env")
