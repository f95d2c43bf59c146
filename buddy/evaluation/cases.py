"""A file of cases, as it is written."""

import re
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.options import Options
from buddy.config.yaml_file import YamlFile
from buddy.evaluation.cells import Place, Rows, as_rows
from buddy.events.calls import ErrorKind
from buddy.text.i18n import tr
from buddy.workflow.loading import validated


def _as_texts(given: object) -> object:
    items = given if isinstance(given, list) else [given]
    return [str(item) if type(item) in (int, float) else item for item in items]


def _inside(name: str) -> str:
    if any(
        not path.parts or path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name))
    ):
        raise ValueError(tr("a path must be inside the case's folder"))
    return name


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as fault:
        raise ValueError(tr("this is not a regular expression ({reason})", reason=fault.msg)) from None


def _cell(text: str) -> str:
    Place.parse(text)
    return text


Texts = Annotated[list[str], BeforeValidator(_as_texts)]
"""One text, or a list."""
RelativePath = Annotated[str, AfterValidator(_inside)]


class TextChecks(Options):
    contains: Texts = Field([], description="Each must appear, in either case.")
    not_contains: Texts = Field([], description="None may appear, in either case.")
    matches: Annotated[str, AfterValidator(_pattern)] | None = Field(None, description="A regular expression to find.")


class FileChecks(TextChecks):
    exists: bool = Field(True, description="False if it must be absent.")
    unchanged: bool = Field(False, description="It must be as it was before the case.")
    cells: dict[Annotated[str, AfterValidator(_cell)], Annotated[Rows, BeforeValidator(as_rows)]] = Field(
        {},
        description="Cells of a workbook or CSV, such as Totals!B2, each with its value or the rows that start there.",
    )


def _as_file_checks(given: object) -> object:
    return {"exists": given} if isinstance(given, bool) else given


class Expect(TextChecks):
    """The text checks are of the last answer."""

    calls: Texts = Field([], description="Tools that must be called, in any order.")
    no_calls: Texts = Field([], description="Tools that must not be called; * stands for all that `calls` leaves out.")
    errors: dict[str, ErrorKind] = Field({}, description="Tools, each with the error that a call to it must end in.")
    files: dict[RelativePath, Annotated[FileChecks, BeforeValidator(_as_file_checks)]] = Field(
        {}, description="Files, each with its checks; true and false say only whether it exists."
    )
    ends: Literal["done", "failed", "limit"] = Field("done", description="How the last turn must end.")


class Case(Options):
    name: str = Field(min_length=1, description="Names it in the report, and for --case.")
    prompt: Texts = Field(min_length=1, description="The user's message, or several in turn.")
    folder: str | None = Field(None, description="Takes the place of the file's `folder`.")
    workflow: str | None = Field(None, description="Takes the place of the file's `workflow`.")
    files: dict[RelativePath, str | None] = Field({}, description="Written into the copy first; null removes one.")
    approve: Texts = Field([], description="The tools and `confirm` steps to approve. All else is rejected.")
    answers: Texts = Field([], description="The user's answers to a workflow's questions, in order.")
    expect: Expect = Field(description="What must hold afterwards.")


class Suite(Options):
    folder: str = Field(".", description="What each case gets a copy of, from this file's folder.")
    workflow: str | None = Field(None, description="The workflow that each prompt goes to, in place of the chat.")
    cases: list[Case] = Field(min_length=1, description="They run in order.")


def read_cases(path: Path, only: list[str]) -> list[Case]:
    """Return the cases of a file, or `only` some. Each has its own `workflow`, and an absolute `folder`."""
    file = YamlFile.read(path)
    suite = validated(Suite, file)
    cases: dict[str, Case] = {}
    for position, case in enumerate(suite.cases):
        if case.name in cases:
            where = file.where("cases", str(position))
            raise UsageError(tr("{where}: two cases are named {name}. Rename one.", where=where, name=case.name))
        folder = (path.parent / Path(case.folder or suite.folder).expanduser()).resolve()
        if not folder.is_dir():
            where = file.where("cases", str(position), "folder") if case.folder else file.where("folder")
            raise UsageError(tr("{where}: the folder {folder} does not exist.", where=where, folder=folder))
        workflow = case.workflow if "workflow" in case.model_fields_set else suite.workflow
        cases[case.name] = case.model_copy(update={"folder": str(folder), "workflow": workflow})
    for name in only:
        if name not in cases:
            raise UsageError(tr("There is no case {name}.", name=name) + did_you_mean(name, cases))
    return [case for name, case in cases.items() if not only or name in only]
