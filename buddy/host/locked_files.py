"""Files that another program has open. Windows lets nobody else replace, move or delete those."""

import errno
from collections.abc import Iterable
from pathlib import PurePath

from buddy.common import system

_PROGRAMS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".csv"), "Excel"),
    **dict.fromkeys((".docx", ".docm", ".doc", ".rtf"), "Word"),
    **dict.fromkeys((".pptx", ".pptm", ".ppt"), "PowerPoint"),
    **dict.fromkeys((".et", ".wps", ".dps"), "WPS"),
}


class FileInUse(PermissionError):
    def __str__(self) -> str:
        return f"{self.filename} is open in another program, and is unchanged. {self.strerror}."


def refuse_held(paths: Iterable[PurePath]) -> None:
    for path in filter(system.is_held, paths):
        where = f"in {program}" if (program := _PROGRAMS.get(path.suffix.lower())) else "there"
        raise FileInUse(errno.EBUSY, f"Ask the user to close it {where} and try again", str(path)) from None
