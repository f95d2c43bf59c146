"""The worker's side of `edit_document`."""

from collections.abc import Mapping, Sequence
from importlib import import_module

from buddy.office.reading import explaining_damage
from buddy.text.i18n import set_language
from buddy.toolkit.editors import Edited, Operation


def edit(package: str, language: str, data: bytes, edits: Sequence[Operation], files: Mapping[str, bytes]) -> Edited:
    set_language(language)  # a preview is for the user
    with explaining_damage():
        edited: Edited = import_module(f"{__package__}.{package}.apply").apply(data, edits, files)
    return edited
