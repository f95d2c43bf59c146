"""The settings at the top of a new Word file's Markdown, which are operations on the finished file."""

from collections.abc import Iterator, Mapping
from typing import Any

from buddy.office.docx.document import WordFile
from buddy.office.docx.operations import margins, pages, references, restyling, styling
from buddy.office.docx.sweep import Sweep
from buddy.office.errors import DocumentError
from buddy.office.markdown.source import Source
from buddy.office.ooxml.text.applying import Step
from buddy.office.operation import Operations, numbered
from buddy.office.types import Edit

KEYS = ("preset", "page", "styles", "header", "footer", "watermark", "toc")
"""In the order in which they apply, so that each may refine those before it."""
_OPERATIONS = Operations[Step[WordFile]](
    restyling.restyle, pages.set_page, styling.set_style, margins.set_margin, margins.set_watermark, references.toc
)


def apply(data: bytes, source: Source) -> bytes:
    """Return the file with the source's settings applied."""
    if not (edits := [one for key in KEYS if key in source.settings for one in _edits(key, source.settings[key])]):
        return data
    try:
        operations = _OPERATIONS.parse(edits)
        if any(operation.reads() for operation in operations):
            raise DocumentError("To take another file's look, give it as template.")
        sweep = Sweep(document := WordFile(data))
        document.fix_numbers()
        for number, operation in enumerate(operations, 1):
            with numbered(number, operation):
                source.notes += filter(None, [_OPERATIONS.function_for(operation)(document, operation)])
                document.settle()
    except DocumentError as error:
        raise DocumentError(f"The front matter is wrong. {error}", "bad_arguments") from None
    source.notes += filter(None, [sweep.run()])
    document.sweep()
    return document.save()


def _edits(key: str, setting: Any) -> Iterator[Edit]:
    if key == "preset":
        yield {"op": "restyle", "preset": setting, "track": False}
    elif key == "toc" and setting in ("true", "false"):
        yield from [{"op": "toc", "track": False}] * (setting == "true")
    elif key == "styles":
        if not isinstance(setting, Mapping) or not all(isinstance(one, Mapping) for one in setting.values()):
            raise DocumentError("In the front matter, give styles as NAME: {size: 12}.", "bad_arguments")
        yield from ({**formats, "op": "style", "name": name, "track": False} for name, formats in setting.items())
    else:
        for one in setting if isinstance(setting, list) else [setting]:
            fields = one if isinstance(one, Mapping) else {"size" if key == "page" else "text": one}
            yield {**fields, "op": key, "track": False}
