"""The worker's side of making a document from Markdown."""

from collections.abc import Mapping
from importlib import import_module

from buddy.office.markdown.source import Source
from buddy.toolkit.formats import Made


def make(writer: str, markdown: str, files: Mapping[str, bytes]) -> Made:
    source = Source(markdown, files)
    data = import_module(f"..{writer}", __package__).compose(source)
    return Made(data, list(dict.fromkeys(source.notes)))
