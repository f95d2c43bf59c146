"""The Markdown of a new document, with the files that it names."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.markdown.parser import parse
from buddy.office.ooxml.pictures import usable
from buddy.office.text.spans import Picture

_FRONT_MATTER = re.compile(
    r"\s*---[ \t\r]*\n([a-z_]+[:：].*\n(?:(?:[a-z_]+[:：]|[ \t-]).*\n|\r?\n)*?)---[ \t\r]*(?:\n|$)"
)
_SETTING = re.compile(r"^([a-z_]+)[:：][ \t]*(.*(?:\n(?![a-z_]+[:：]).*)*)", re.MULTILINE)
_STRUCTURED = re.compile(r"""\s*\n|["'\[]|\{\s*[\w ]+:""")
_BARE_COLOR = re.compile(r"(?<=: )(#[0-9A-Fa-f]{6})(?=\s*(?:[,}]|$))", re.MULTILINE)
_NOT_A_FILE = re.compile(r"[a-z][a-z0-9+.-]+:|[\\/]{2}", re.IGNORECASE)
"""A URL, or a share on another computer. One letter before the colon is a drive."""


class Source:
    def __init__(self, markdown: str, files: Mapping[str, bytes] | None = None) -> None:
        """`files` holds those of `file_names` that exist."""
        markdown = storable(markdown)
        top = _FRONT_MATTER.match(markdown)
        self.text = markdown[top.end() :] if top else markdown
        given = dict(_SETTING.findall(top[1])) if top else {}
        self.template_name: str = given.pop("template", "").strip().strip("\"'")
        self.settings = {key: _setting(key, text) for key, text in given.items()}
        """The other keys of the front matter. Each value is text, or lists and mappings of text."""
        self.notes: list[str] = []
        """What the model should know of the outcome."""
        self._files = files or {}

    def template(self) -> bytes | None:
        if self.template_name and self.template_name not in self._files:
            advice = "Give the path of a file; a URL is never fetched."
            raise DocumentError(f"The template {self.template_name} was not found. {advice}", "not_found")
        return self._files.get(self.template_name)

    def picture(self, picture: Picture) -> bytes | None:
        """Return it as a PNG or a JPEG. Without one, its span's text takes its place."""
        name = picture.path
        if name not in self._files:
            reason = "A URL is never fetched." if _NOT_A_FILE.match(name) else "There is no such file."
        else:
            try:
                return usable(self._files[name]).getvalue()
            except DocumentError as error:
                reason = str(error)
        self.notes.append(f"The picture {name[:200]} is left out, and its name stands in brackets. {reason}")
        return None


def _setting(key: str, text: str) -> Any:
    """Parse a value of the front matter. YAML would read #C00000 as a comment, {page} as a mapping and 010 as 8."""
    import yaml

    if not text.strip() or not _STRUCTURED.match(text):
        return text.strip()
    try:
        return yaml.load(_BARE_COLOR.sub(r'"\1"', text), yaml.BaseLoader)
    except yaml.YAMLError:
        problem = f"In the front matter, {key} is no valid YAML. Put its text in quotes."
        raise DocumentError(problem, "bad_arguments") from None


def file_names(markdown: str) -> list[str]:
    source = Source(markdown)
    names = [
        source.template_name,
        *(picture_of(node).path for node in parse(source.text).walk() if node.type == "image"),
    ]
    return [name for name in dict.fromkeys(names) if name and "\0" not in name and not _NOT_A_FILE.match(name)]


def picture_of(image: SyntaxTreeNode) -> Picture:
    """Return the parts of `![description](path "caption")`."""
    caption = storable(str(image.attrs.get("title", "")))
    return Picture(unquote(str(image.attrs["src"])), storable(image.content), caption)
