"""How `edit_document` changes one kind of document: its operations, and the function that applies them."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from buddy.kernel.keys import Registry
from buddy.toolkit.schema import parse
from buddy.toolkit.tool import ToolError


class Operation(BaseModel):
    """One entry of `edits`. Its fields are the model's fields, without `op`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    op: ClassVar[str]
    example: ClassVar[dict[str, Any]]
    """Valid fields, which an error shows as the right form."""

    def reads(self) -> list[str]:
        """The other files that it needs, as the model named them. Policy judges them, and the tool reads them."""
        return []

    @classmethod
    def form(cls) -> str:
        example = json.dumps({"op": cls.op, **cls.example}, ensure_ascii=False)
        names = [field.alias or name for name, field in cls.model_fields.items()]
        others = [name for name in names if name not in cls.example]
        return f"{example}, optionally with {', '.join(others)}" if others else example


@dataclass(frozen=True)
class Edited:
    data: bytes
    summary: str
    """For the model: what changed, and anything that it should check."""
    before: str
    after: str
    """Lines of text whose difference is the preview that a person reads. Lines that did not change may be left out."""
    question: str = ""
    """Why the user must agree before it is saved, in their language: it voids a signature or changes what is locked."""


@dataclass(frozen=True)
class Editor:
    operations: Callable[[], Sequence[type[Operation]]]
    """A function, so that they are imported on first use."""
    apply: Callable[[bytes, Sequence[Operation], Mapping[str, bytes]], Awaitable[Edited]]
    """Takes the document, the edits, and the files that they read by name. Raises ToolError to do none of them."""
    guide: str
    """The built-in guide that describes the operations."""

    def parse(self, edits: Sequence[Mapping[str, Any]]) -> list[Operation]:
        kinds = {kind.op: kind for kind in self.operations()}
        parsed = []
        for number, edit in enumerate(edits, 1):
            fields = {key: value for key, value in edit.items() if key != "op" and value is not None}
            if not (kind := kinds.get(edit["op"])):
                forms = "\n".join(kind.form() for kind in kinds.values())
                problem = f"Edit {number}: this kind of file has no op {edit['op']!r}. Nothing was changed."
                raise ToolError(f"{problem} The skill {self.guide} explains these:\n{forms}", "bad_arguments")
            try:
                parsed.append(parse(kind, fields))
            except ValueError as error:
                problem = f"Edit {number} ({kind.op}): {error}. Nothing was changed."
                raise ToolError(f"{problem} The form is {kind.form()}.", "bad_arguments") from None
        return parsed


@contextmanager
def numbered(number: int, edit: Operation) -> Iterator[None]:
    """Around one edit's work: an error then says which edit it was."""
    try:
        yield
    except ToolError as error:
        raise ToolError(f"Edit {number} ({edit.op}): {error} Nothing was changed.", error.kind) from None


EDITORS = Registry[Editor]("buddy/editors")
"""By lower-case suffix, such as ".xlsx"."""
