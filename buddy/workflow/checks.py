"""What is wrong with a graph, found before any of it runs."""

import graphlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.yaml_file import KeyPath
from buddy.text.i18n import tr
from buddy.workflow.step import END, ERRORS, OPTIONS, Step
from buddy.workflow.templates import references

GIVEN_FIELDS = ("input", "previous")

_COMMON_OPTIONS = {"name", "save", "on_error", "max_visits"}


class GraphError(UsageError):
    """`path` leads from the top of the workflow to the option at fault."""

    def __init__(self, message: str, position: int, *option: str) -> None:
        super().__init__(message)
        self.path: KeyPath = ("steps", str(position), *option)


def check(steps: Sequence[Step]) -> None:
    graph = _Graph(steps)
    for stage in (graph.names, graph.options, graph.exits, graph.reach, graph.branches, graph.reads):
        for position, step in enumerate(steps):
            stage(position, step)
    graph.loops()


def successors(steps: Sequence[Step]) -> dict[str, str]:
    """Return where each step leads when it succeeds and makes no choice."""
    return {step.name: step.next or (below.name if below else END) for step, below in pairwise([*steps, None]) if step}


class _Graph:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps, self._next = steps, successors(steps)
        self._writers = {step.field: step for step in steps}
        self._edges = {step.name: list(self._exits_of(step).values()) for step in steps}
        self._edges[END] = []

    def _exits_of(self, step: Step) -> dict[KeyPath, str]:
        usual: dict[KeyPath, str] = {("unclear",): step.unclear} if step.unclear else {("next",): self._next[step.name]}
        return {
            **{("rules", pattern): target for pattern, target in step.rules.items()},
            **{("choices", target): target for target in step.choices},
            **{("parallel", str(number)): target for number, target in enumerate(step.parallel)},
            **{("on_error", error): target for error, target in step.on_error.items()},
            **usual,
        }

    def _reached(self, starts: Iterable[str], until: str | None = None) -> set[str]:
        seen, waiting = set(), list(starts)
        while waiting:
            if (name := waiting.pop()) not in seen and name != until:
                seen.add(name)
                waiting += self._edges[name]
        return seen

    def names(self, position: int, step: Step) -> None:
        for option, name in (("name", step.name), ("save", step.field)):
            if not re.fullmatch(r"[\w-]+", name):
                raise GraphError(tr("{name!r} is no name. Use letters, digits, _ and -.", name=name), position, option)
            if name in (END, "unclear", *GIVEN_FIELDS):
                raise GraphError(tr("The name {name} is reserved. Choose another.", name=name), position, option)
        for earlier in self._steps[:position]:
            if earlier.name == step.name:
                raise GraphError(tr("Two steps are named {name}. Rename one.", name=step.name), position, "name")
            if earlier.field == step.field:
                message = tr(
                    "The field {field} has two writers, {first} and {second}. Give each its own.",
                    field=step.field,
                    first=earlier.name,
                    second=step.name,
                )
                raise GraphError(message, position, "save")

    def options(self, position: int, step: Step) -> None:
        for option in step.model_dump(exclude_defaults=True):
            if option not in OPTIONS[step.kind] | _COMMON_OPTIONS:
                message = tr("A step of the kind {kind} takes no {option}.", kind=step.kind, option=option)
                raise GraphError(message, position, option)
        if step.kind == "route" and not step.unclear:
            message = tr("The route {name} needs `unclear`: the step to take when nothing fits.", name=step.name)
            raise GraphError(message, position)
        if step.kind == "parallel" and not step.next:
            raise GraphError(tr("{name} needs `next`: the step where its branches merge.", name=step.name), position)
        if step.kind == "parallel" and step.on_error.keys() - {"max_visits"}:
            message = tr("{name} does not catch its branches' errors. Put on_error on their steps.", name=step.name)
            raise GraphError(message, position, "on_error")
        for error in step.on_error.keys() - ERRORS:
            message = tr("There is no kind of error {error}.", error=error) + did_you_mean(error, ERRORS)
            raise GraphError(message, position, "on_error", error)
        for pattern in step.rules:
            try:
                re.compile(pattern)
            except re.error as fault:
                message = tr("{pattern} is not a regular expression: {reason}.", pattern=pattern, reason=fault.msg)
                raise GraphError(message, position, "rules", pattern) from None

    def exits(self, position: int, step: Step) -> None:
        for option, target in self._exits_of(step).items():
            if target not in self._edges:
                message = tr("There is no step {name}.", name=target) + did_you_mean(target, self._edges)
                raise GraphError(message, position, *option)

    def reach(self, position: int, step: Step) -> None:
        if step.name not in self._reached([self._steps[0].name]):
            raise GraphError(tr("No step leads to {name}. Lead to it, or remove it.", name=step.name), position)

    def branches(self, position: int, step: Step) -> None:
        taken = {step.name, END}
        for number, first in enumerate(step.parallel):
            branch = self._reached([first], until=step.next)
            if not branch or branch & taken:
                message = tr(
                    "The branch {branch} must have steps of its own, and all its ways must lead to {merge}.",
                    branch=first,
                    merge=step.next,
                )
                raise GraphError(message, position, "parallel", str(number))
            taken |= branch

    def reads(self, position: int, step: Step) -> None:
        for option, template in step.templates.items():
            for field, *keys in references(template):
                if field not in GIVEN_FIELDS and (fault := self._unreadable(step, field, keys)):
                    raise GraphError(fault, position, option)

    def _unreadable(self, reader: Step, field: str, keys: list[str]) -> str | None:
        if (writer := self._writers.get(field)) is None:
            known = [*self._writers, *GIVEN_FIELDS]
            return tr("No step writes the field {field}.", field=field) + did_you_mean(field, known)
        if reader.name not in self._reached(self._edges[writer.name]):
            return tr("{name} reads {field}, which cannot have been written by then.", name=reader.name, field=field)
        known = [*writer.fields, *groups(writer)]
        if keys and (known or writer.kind == "route") and keys[0] not in known:
            return tr("The field {field} has no key {key}.", field=field, key=keys[0]) + did_you_mean(keys[0], known)
        return None

    def loops(self) -> None:
        """Raise an error for a loop with no limit.

        A step with `max_visits` breaks every loop through it, except by the exit that it takes once used up."""
        edges: Mapping[str, list[str]] = self._edges | {
            step.name: [step.after_error("max_visits") or END] for step in self._steps if step.max_visits
        }
        try:
            graphlib.TopologicalSorter(edges).prepare()
        except graphlib.CycleError as cycle:
            loop = cycle.args[1][::-1]
            message = tr(
                "The loop {loop} has no bound. Give one of its steps max_visits, and a way out once that is used up.",
                loop=" → ".join(loop),
            )
            raise GraphError(message, list(self._edges).index(loop[0])) from None


def groups(step: Step) -> list[str]:
    """Return the named groups of a route's rules, which are the keys of its field."""
    return [name for pattern in step.rules for name in re.compile(pattern).groupindex]
