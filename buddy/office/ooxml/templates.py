"""Opening a company's template as an ordinary document."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from buddy.office.errors import DocumentError
from buddy.office.limits import checked_package
from buddy.office.markdown.source import Source

_TEMPLATE_TYPES = {
    rb"wordprocessingml\.template\.main": b"wordprocessingml.document.main",
    rb"presentationml\.template\.main": b"presentationml.presentation.main",
}


def opened(source: Source, library: Callable[[io.BytesIO], Any], kinds: str) -> Any:
    """What `library` makes of the template, or None if the Markdown names none."""
    if (data := source.template()) is None:
        return None
    problem = f"The template {source.template_name} cannot be used."
    unsound = DocumentError(f"{problem} It must be a sound {kinds} file, not Strict or with macros.", "bad_arguments")
    try:
        file = _as_document(data)
    except DocumentError as error:
        raise DocumentError(f"{problem} {error}", "bad_arguments") from None
    except Exception:  # a damaged zip file can raise nearly anything
        raise unsound from None
    try:
        return library(file)
    except Exception:  # and so do the libraries
        raise unsound from None


def _as_document(data: bytes) -> io.BytesIO:
    copy = io.BytesIO()
    with zipfile.ZipFile(checked_package(data)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            if name == "[Content_Types].xml":
                for template, document in _TEMPLATE_TYPES.items():
                    part = re.sub(template, document, part)
            new.writestr(name, part)
    return copy
