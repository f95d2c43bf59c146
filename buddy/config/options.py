"""Checks a row's options against its plugin's `Config`."""

from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.settings import Row
from buddy.text.i18n import tr


class Options(BaseModel):
    """Base for a plugin's `Config`: a typo is an error. Give each field a `description`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def validate(row: Row, config_type: type | None, *, free_form: bool = False) -> Any:
    """Return the row's options as `config_type`.

    With none, a `free_form` plugin gets them as a dict and others take none."""
    if config_type is None:
        if free_form:
            return dict(row.options)
        config_type = Options
    if not row.options and config_type is Options:
        return None
    try:
        if issubclass(config_type, BaseModel):
            return config_type.model_validate(row.options)
        return TypeAdapter(config_type).validate_python(row.options)
    except ValidationError as failure:
        problem = failure.errors()[0]
        path = tuple(map(str, problem["loc"]))
        where, name = row.origin_of(path), ".".join((row.id, *path))
        if problem["type"] == "extra_forbidden":
            message = tr("{where}: there is no option {name}.", where=where, name=name)
            raise UsageError(message + did_you_mean(path[-1], option_names(config_type, path[:-1]))) from None
        raise UsageError(f"{where}: {name}: {problem['msg'].removeprefix('Value error, ')}") from None


def option_names(annotation: Any, path: tuple[str, ...] = ()) -> list[str]:
    """Return the options that exist at `path`, looking through unions, lists and mappings."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [name for inner in get_args(annotation) for name in option_names(inner, path)]
    fields = annotation.model_fields
    for position, step in enumerate(path):
        if step in fields:
            return option_names(fields[step].annotation, path[position + 1 :])
    return list(fields)
