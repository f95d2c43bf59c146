"""What an operation of `edit_document` is: a class of typed fields, beside the function that applies it."""

import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from buddy.office.errors import DocumentError
from buddy.office.types import Edit

Example = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., object])


class Operation(BaseModel):
    """One entry of `edits`. A subclass's docstring and its fields' descriptions are what the model and the manual say
    of it, so write them for the model, and then run `python -m scripts.operations`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    op: ClassVar[str]
    example: ClassVar[Example]
    """Valid fields, with all that are required."""
    common: ClassVar[tuple[str, ...]] = ("sheet", "occurrence", "track", "author")
    """Fields that a guide explains once, for all of its operations."""

    def reads(self) -> list[str]:
        """Return the other files that it needs, as the model named them. Policy judges them before they are read."""
        return []

    @classmethod
    def form(cls) -> str:
        """Return one line with an example, what the operation does, and the fields that the example leaves unclear."""
        example = json.dumps({"op": cls.op, **cls.example}, ensure_ascii=False)
        return f"`{example}` {cls.explanation()}".strip()

    @classmethod
    def explanation(cls) -> str:
        described, others = [], []
        for name, field in cls.model_fields.items():
            name = field.alias or name
            if meaning := "; ".join(filter(None, [", ".join(_choices(field.annotation)), field.description])):
                described.append(f"`{name}`: {meaning}.")
            elif name not in cls.example and name not in cls.common:
                others.append(f"`{name}`")
        also = [f"Also {', '.join(others)}."] if others else []
        return " ".join([*inspect.cleandoc(cls.__doc__ or "").split(), *described, *also])


def _choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


class Operations(Generic[Function]):
    """The operations of one format. The annotation of each function's `edit` says which it applies."""

    def __init__(self, *functions: Function) -> None:
        self._functions: dict[type[Operation], Function] = {}
        for function in functions:
            annotation = get_type_hints(function)["edit"]
            self._functions |= dict.fromkeys(get_args(annotation) or [annotation], function)

    def __iter__(self) -> Iterator[type[Operation]]:
        return iter(self._functions)

    def function_for(self, edit: Operation) -> Function:
        return self._functions[type(edit)]

    def parse(self, edits: Sequence[Edit]) -> list[Operation]:
        """Return the edits as operations. An error names the edit at fault, and shows its right form."""
        kinds = {kind.op: kind for kind in self}
        parsed = []
        for number, edit in enumerate(edits, 1):
            if not (kind := kinds.get(edit["op"])):
                problem = f"Edit {number}: this kind of file has no op {edit['op']!r}. Nothing was changed."
                raise DocumentError(f"{problem} Its guide explains these: {', '.join(kinds)}.", "bad_arguments")
            try:
                parsed.append(kind(**{key: value for key, value in edit.items() if key != "op" and value is not None}))
            except ValidationError as error:
                faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'][:200]}" for fault in error.errors()[:5])
                problem = f"Edit {number} ({kind.op}): {'; '.join(fault.removeprefix(': ') for fault in faults)}."
                raise DocumentError(
                    f"{problem} Nothing was changed. The form is {kind.form()}", "bad_arguments"
                ) from None
        return parsed


@contextmanager
def numbered(number: int, edit: Operation) -> Iterator[None]:
    """Make an error in one edit's work say which edit it was."""
    try:
        yield
    except DocumentError as error:
        raise DocumentError(f"Edit {number} ({edit.op}): {error} Nothing was changed.", error.kind) from None
