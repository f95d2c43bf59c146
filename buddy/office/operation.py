"""The base class of every operation that `edit_document` offers."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from buddy.office.errors import DocumentError
from buddy.office.types import Edit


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


Kind = TypeVar("Kind", bound=Operation)


def parse(edits: Sequence[Edit], operations: Sequence[type[Kind]]) -> list[Kind]:
    """Return the edits as operations. An error names the edit at fault, and shows its right form."""
    kinds = {kind.op: kind for kind in operations}
    parsed = []
    for number, edit in enumerate(edits, 1):
        if not (kind := kinds.get(edit["op"])):
            forms = "\n".join(kind.form() for kind in operations)
            problem = f"Edit {number}: this kind of file has no op {edit['op']!r}. Nothing was changed."
            raise DocumentError(f"{problem} Its guide explains these:\n{forms}", "bad_arguments")
        try:
            parsed.append(kind(**{key: value for key, value in edit.items() if key != "op" and value is not None}))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'][:200]}" for fault in error.errors()[:5])
            problem = f"Edit {number} ({kind.op}): {'; '.join(fault.removeprefix(': ') for fault in faults)}."
            raise DocumentError(f"{problem} Nothing was changed. The form is {kind.form()}.", "bad_arguments") from None
    return parsed


@contextmanager
def numbered(number: int, edit: Operation) -> Iterator[None]:
    """Make an error in one edit's work say which edit it was."""
    try:
        yield
    except DocumentError as error:
        raise DocumentError(f"Edit {number} ({edit.op}): {error} Nothing was changed.", error.kind) from None
