"""Plain Python functions as tools."""

import asyncio
import builtins
import contextlib
import contextvars
import copy
import functools
import inspect
import json
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, TypedDict, TypeVar, Unpack, get_args, get_type_hints, overload

from pydantic import BaseModel, PydanticUserError, TypeAdapter, create_model

from buddy.common.errors import BuddyError, did_you_mean
from buddy.text.i18n import tr
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Result, Risk, Tool

F = TypeVar("F", bound=Callable[..., Any])

MARK = "__buddy_tool__"


class Details(TypedDict, total=False):
    name: str
    description: str
    parameters: dict[str, Any]
    risk: Risk
    timeout: float | None
    idempotent: bool


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(**details: Unpack[Details]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **details: Any) -> Any:
    """Mark a function in a plugin file as a tool.

    `name`, `description` and `parameters` (a JSON schema) come from the function, its docstring and its type hints
    unless given. `risk` is "effect", `timeout` 120 seconds and `idempotent` false unless given.
    A parameter annotated `Call` is not shown to the model and receives the call."""

    def mark(function: Any) -> Any:
        if not callable(function):
            raise BuddyError(tr("@buddy.tool takes its details by name, as in @buddy.tool(name=...)."))
        setattr(function, MARK, details)
        return function

    return mark if function is None else mark(function)


def tool_from(function: Callable[..., Any], /, **details: Any) -> Tool[Any]:
    """Build a tool from a function.

    Takes `Details`. Raises BuddyError if the function cannot be the tool that is described."""
    details = getattr(function, MARK, {}) | details
    for key in details.keys() - Details.__optional_keys__:
        raise BuddyError(tr("A tool has no detail {name}.", name=key) + did_you_mean(key, Details.__optional_keys__))
    name = details.pop("name", None) or getattr(function, "__name__", "")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise BuddyError(tr("A tool's name is 1 to 64 letters, digits, _ or -, and {name!r} is not.", name=name))
    if details.get("risk", "effect") not in get_args(Risk):
        raise BuddyError(tr("The risk of {name} must be one of: {risks}.", name=name, risks=", ".join(get_args(Risk))))
    description = details.pop("description", None) or inspect.getdoc(function) or name
    hints = _hints(function)
    wants_call = [key for key, hint in hints.items() if hint in (Call, Call | None)]
    taken = {key: item for key, item in inspect.signature(function).parameters.items() if key not in wants_call}
    if any(item.kind is item.POSITIONAL_ONLY and item.default is item.empty for item in taken.values()):
        raise BuddyError(tr("The function {name} must take its arguments by name.", name=name))
    if (schema := details.pop("parameters", None)) is not None:
        _check_fit(name, schema, taken)

    async def run(call: Call, arguments: BaseModel | dict[str, Any]) -> str | Result:
        if isinstance(arguments, BaseModel):
            given = dict(arguments)
        else:
            open_ended = any(item.kind is item.VAR_KEYWORD for item in taken.values())
            given = {key: value for key, value in arguments.items() if open_ended or key in taken}
        given |= {key: _for_any_thread(call) for key in wants_call}
        value = await call_function(function, **given)
        # On a thread, since the value may be large, or a generator that has all its work still to do.
        return value if isinstance(value, str) else await call_function(_as_result, value)

    return Tool(name, description, _model(name, taken, hints) if schema is None else schema, run, **details)


async def call_function(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Await a user's function, sync or async. Its exit, or a cancellation of its own, is a failure like any other."""
    try:
        return await _called(function, arguments, keywords)
    except (SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from None
        raise RuntimeError(repr(error)).with_traceback(error.__traceback__) from None


async def _called(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Call a sync or async function. A sync function gets a daemon thread, so a stuck one never holds up the exit."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments, **keywords)
    done: Future[Any] = Future()

    def work() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(function(*arguments, **keywords))
            except BaseException as error:
                done.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration) else error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    outcome = await asyncio.wrap_future(done)
    return await outcome if inspect.isawaitable(outcome) else outcome


def _for_any_thread(call: Call) -> Call:
    """Return a call whose `show` works from any thread.

    Front ends hear `show` at once, so it must happen on their loop."""
    twin, loop = copy.copy(call), asyncio.get_running_loop()
    vars(twin)["show"] = lambda text: loop.call_soon_threadsafe(call.show, text)
    return twin


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    """Resolve a function's annotations one by one, so that one which cannot be resolved does not cost the others."""
    inner = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
    names = getattr(inner, "__globals__", None) or vars(inspect.getmodule(inner) or builtins)
    hints: dict[str, Any] = {}
    for key, item in inspect.signature(function).parameters.items():
        if item.annotation is not item.empty:
            with contextlib.suppress(NameError, AttributeError, TypeError):
                holder = SimpleNamespace(__annotations__={key: item.annotation})
                hints |= get_type_hints(holder, names, include_extras=True)
    return hints


def _is_named(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)


def _model(name: str, taken: dict[str, inspect.Parameter], hints: dict[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        key: (hints.get(key, Any), ... if item.default is item.empty else item.default)
        for key, item in taken.items()
        if _is_named(item)
    }
    try:
        model = create_model(name, __base__=Arguments, **fields)
        model.model_json_schema()
    except (PydanticUserError, NameError) as error:
        reason = str(error).partition(". ")[0]
        raise BuddyError(
            tr("The type hints of {name} make no schema ({reason}). Give one as parameters.", name=name, reason=reason)
        ) from None
    return model


def _check_fit(name: str, schema: Any, taken: dict[str, inspect.Parameter]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
        if not isinstance(schema, dict) or schema.get("type") != "object":
            raise SchemaError('its type must be "object"')
    except SchemaError as error:
        raise BuddyError(tr("The schema of {name} is not valid: {reason}.", name=name, reason=error.message)) from None
    named = {key: item for key, item in taken.items() if _is_named(item)}
    open_ended = any(item.kind is item.VAR_KEYWORD for item in taken.values())
    if not open_ended and (unknown := schema.get("properties", {}).keys() - named.keys()):
        raise BuddyError(
            tr("The schema of {name} has {keys}, which the function does not take.", name=name, keys=", ".join(unknown))
        )
    if needed := {key for key, item in named.items() if item.default is item.empty} - {*schema.get("required", ())}:
        raise BuddyError(
            tr(
                "The function {name} needs {keys}, which its schema does not require.",
                name=name,
                keys=", ".join(needed),
            )
        )


def _as_result(value: Any) -> str | Result:
    """Return whatever the function gave in a form that the log can hold."""
    if isinstance(value, Result):
        return replace(value, content=_as_text(value.content), details=_plain(value.details))
    return _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "Done." if value is None else json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    return TypeAdapter(Any).dump_python(value, mode="json", fallback=str)
