"""Which package edits which kind of file.

Each has two modules. `operations` lists its OPERATIONS and imports no library, since it loads outside the worker.
`apply` has `apply(data, edits, files) -> Edited`, which runs in the worker."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module

from buddy.text.i18n import language
from buddy.toolkit.editors import Edited, Editor, Operation
from buddy.toolkit.tool import ToolError

from . import worker

MOST_SECONDS = 300
_PACKAGES = {
    ".xlsx": ("excel.editing", "xlsx-guide"),
    ".xlsm": ("excel.editing", "xlsx-guide"),
    **dict.fromkeys((".docx", ".docm", ".dotx"), ("word.editing", "docx-guide")),
    **dict.fromkeys((".pptx", ".pptm"), ("slides.editing", "pptx-guide")),
    ".pdf": ("pdf.editing", "pdf-guide"),
}
"""By suffix: the package, and its guide in tools/guides."""


def editors() -> dict[str, Editor]:
    return {
        suffix: Editor(partial(_operations, package), partial(_apply, package), guide)
        for suffix, (package, guide) in _PACKAGES.items()
    }


def _operations(package: str) -> list[type[Operation]]:
    return list(import_module(f"{__package__}.{package}.operations").OPERATIONS)


async def _apply(package: str, data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    try:
        edited: Edited = await worker.run("editing:edit", package, language(), data, edits, files, seconds=MOST_SECONDS)
    except TimeoutError:
        raise ToolError(
            f"The edits were stopped after {MOST_SECONDS} seconds, and the file is unchanged. Make fewer in one call, "
            "or on smaller ranges. A formula that is filled far down should not search whole columns.",
            "timeout",
        ) from None
    return edited
