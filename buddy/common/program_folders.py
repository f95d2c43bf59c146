"""What a guest's commands see besides their own folder."""

import sys
from pathlib import Path

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
)


def program_folders() -> list[Path]:
    """Return the paths of the system's programs, and of Buddy's Python."""
    return list(map(Path, dict.fromkeys((*_SYSTEM, sys.base_prefix, sys.prefix))))
