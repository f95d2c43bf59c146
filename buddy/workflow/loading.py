"""Finding and reading a workflow. Every fault is a UsageError that points at a line. All of this blocks."""

import os
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from buddy.common.errors import UsageError, did_you_mean, explain
from buddy.config.options import option_names
from buddy.config.workspace_config import WorkspaceConfig
from buddy.config.yaml_file import YamlFile
from buddy.text.i18n import tr
from buddy.workflow.checks import GraphError
from buddy.workflow.graph import Step, Workflow

M = TypeVar("M", bound=BaseModel)

_SUFFIXES = (".yaml", ".yml", ".py")


def saved_workflows(config: WorkspaceConfig) -> dict[str, Path]:
    """Return those in `workflows/` of the home and of a trusted `.buddy/`, by name."""
    found = (path for folder in config.settings_folders for path in sorted(folder.glob("workflows/*")))
    return {path.stem: path for path in found if path.suffix in _SUFFIXES}


def find_workflow(name: str, config: WorkspaceConfig, folders: Sequence[Path]) -> Path:
    """Return a file in one of `folders`, or else a saved workflow."""
    for path in (folder / os.path.expanduser(name) for folder in folders):
        if os.path.isfile(path):  # Path's own raises if the input was given in place of the name, and is long
            return path.resolve()
    saved = saved_workflows(config)
    if name in saved:
        return saved[name]
    if any(os.path.isfile(config.folder / ".buddy" / "workflows" / f"{name}{suffix}") for suffix in _SUFFIXES):
        raise UsageError(tr("The workflow {name} is in a folder that is not trusted. Add --trust.", name=name))
    raise UsageError(tr("There is no file or saved workflow {name}.", name=name) + did_you_mean(name, saved))


def load_workflow(path: Path) -> tuple[Workflow, Callable[..., str]]:
    """Return the workflow, and a function that gives the place in the file of a path of keys."""
    if path.suffix == ".py":
        return _from_python(path), lambda *keys: str(path)
    file = YamlFile.read(path)
    try:
        return validated(Workflow, file, name=path.stem), file.where
    except GraphError as error:
        raise UsageError(f"{file.where(*error.path)}: {error}") from None


def validated(model: type[M], file: YamlFile, **defaults: Any) -> M:
    try:
        return model.model_validate(defaults | file.data)
    except ValidationError as failure:
        keys, fault = _first_fault(model, failure)
        raise UsageError(f"{file.where(*keys)}: {fault}") from None


def _first_fault(model: type[BaseModel], failure: ValidationError) -> tuple[list[str], str]:
    faults = failure.errors()
    # A misspelt option is also reported as a missing one, which would be the less helpful half.
    fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
    keys = [str(key) for key in fault["loc"]]
    if fault["type"] == "extra_forbidden":
        known = option_names(model, tuple(keys[:-1]))
        return keys, tr("There is no option {name}.", name=keys[-1]) + did_you_mean(keys[-1], known)
    if fault["type"] == "string_type" and isinstance(fault["input"], int | float):
        return keys, tr("YAML does not read yes, no, on, off, true, false or a number as text. Put it in quotes.")
    return keys, f"{'.'.join(keys)}: {fault['msg'].removeprefix('Value error, ')}"


def _from_python(path: Path) -> Workflow:
    names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    try:
        # Compiled here rather than imported: a __pycache__ would change the hash that a folder's trust is bound to.
        exec(compile(path.read_bytes(), str(path), "exec"), names)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line, fault = lines[-1] if lines else getattr(error, "lineno", None) or 1, explain(error)
        if isinstance(error, ValidationError):
            _, fault = _first_fault(Step if error.title == Step.__name__ else Workflow, error)
        raise UsageError(f"{path}:{line}: {fault}") from None
    if not isinstance(workflow := names.get("workflow"), Workflow):
        raise UsageError(tr("{path} must set `workflow = Workflow(name=..., steps=[...])`.", path=path))
    return workflow
