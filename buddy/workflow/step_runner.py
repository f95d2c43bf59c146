"""One visit to one step: what each kind of step does. Everything is logged under the visit's key, so a second
pass after a restart finds what the first one did."""

import asyncio
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

import regex  # `re` can neither be timed out nor let the event loop run

from buddy.agent.driver import DrivenSession
from buddy.agent.hooks import LimitReached
from buddy.agent.message_size import require_fit
from buddy.common.errors import UsageError
from buddy.events.calls import ApprovalDecided, ToolResult, ToolStart
from buddy.events.sessions import ChildStarted, Notice
from buddy.events.workflows import StepRetried
from buddy.host.base import HOST
from buddy.text.i18n import tr
from buddy.toolkit.argument_repair import repair_arguments
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.tool import TOOLS
from buddy.workflow.checks import groups
from buddy.workflow.quoting import InsideCode, Unquotable
from buddy.workflow.runs import how_to_resume
from buddy.workflow.session_tree import tools_started
from buddy.workflow.step import Step
from buddy.workflow.templates import MissingKey, fill, fill_code, fill_text, json_object

_PAGE_FOOTER = re.compile(
    r"^\[Lines (?P<first>\d+)-(?P<last>\d+)( of \d+)?\. Read on with offset=\d+\.\]$", re.MULTILINE
)
_CUT_LINE = "[… this line is too long to show"
_RETRY_WAIT = 0.5
_RULE_SECONDS = 10
_CODE_ARGUMENTS = {"shell": "command", "terminal": "command", "run_code": "code", "script": "code"}
_SAFE_FORMS = """\
  bash -c 'echo "$1"' _ "{{input}}"
  subprocess.run(["echo", "{{input}}"])"""

_SYSTEM = "You are one step of a workflow. Reply with your result alone, in the language of the input."
_FIELDS = "Reply with one JSON object and nothing else. Its keys:"
_CHOICES = "Decide where the input belongs. Do not answer it. Reply with one of these names and nothing else:"
_UNCLEAR = {"unclear": "None of the others clearly fits."}


@dataclass(frozen=True)
class StepResult:
    output: str
    error: str | None = None
    chosen: str | None = None
    """The step that a route picked."""


@dataclass(frozen=True)
class StepRunner:
    session: DrivenSession
    step: Step
    key: str
    state: Mapping[str, str]

    async def run(self) -> StepResult:
        step = self.step
        try:
            match step.kind:
                case "tool":
                    return await self._call_tool()
                case "route":
                    return await self._route()
                case "ask":
                    return await self._ask(self._filled(step.ask))
                case "confirm":
                    return await self._confirm(self.key, self._filled(step.confirm))
                case "text":
                    return StepResult(self._filled(step.text).strip())
                case _:
                    return await (self._ask_for_fields() if step.fields else self._ask_model())
        except MissingKey as missing:
            return StepResult(
                tr("There is no {key}: the field is not JSON with that key.", key=missing), "bad_arguments"
            )
        except InsideCode:
            advice = tr(
                "Nothing ran, since a field stands inside code, where only a plain word or number is safe. "
                "Pass it as an argument, or in a Python string that is not run:"
            )
            return StepResult(f"{advice}\n{_SAFE_FORMS}", "bad_arguments")
        except Unquotable:
            advice = tr(
                "Nothing ran, since the shell could take a field for code where it stands in this command. "
                "Make the field an argument, or put it in plain quotes."
            )
            return StepResult(advice, "bad_arguments")

    async def ask_to_repeat(self) -> StepResult:
        """Ask whether to repeat a step that an earlier turn began.

        If it may have had effects, only the user can decide."""
        known = self.session.items(TOOLS)
        started = await self._started_earlier()
        unsafe = [n for n in started if n not in known or not (known[n].risk == "read" or self._keeps_key(n))]
        if not unsafe:
            return StepResult("")
        question = tr(
            "The step {step} had already called {tools}, perhaps with effects. Run it again?",
            step=self.step.name,
            tools=", ".join(sorted(unsafe)),
        )
        return await self._confirm(f"{self.key}.repeat", question)

    def _keeps_key(self, tool: str) -> bool:
        """Tell whether a step is safe to repeat.

        A model that starts afresh makes new calls with new keys, so being idempotent helps only a tool step."""
        return tool == self.step.tool and self.session.items(TOOLS)[tool].idempotent

    async def _started_earlier(self) -> set[str]:
        store, turn = self.session.store, self.session.state.turn
        assert turn is not None
        started: set[str] = set()
        for event in await store.branch(turn.id, types=[ToolStart.type, ChildStarted.type]):
            if isinstance(event, ChildStarted) and event.call == self.key:
                started |= await tools_started(store, event.child)
            elif isinstance(event, ToolStart) and event.call == self.key and self.step.tool:
                started.add(self.step.tool)
        return started

    def _filled(self, template: str | None) -> str:
        return fill_text(template or "", self.state)

    async def _ask_model(self, form: str = "", listed: Mapping[str, str] | None = None) -> StepResult:
        step = self.step
        instructions = "\n".join([form, *(f"- {name}: {meaning}" for name, meaning in (listed or {}).items())])
        system = "\n\n".join(filter(None, [self._filled(step.system), instructions])) or _SYSTEM
        options = step.model_dump(include={"temperature", "model"}, exclude_none=True)
        task = self._filled(step.prompt).strip() or "(no input)"
        try:
            await require_fit(self.session, system + task, step.model)
        except UsageError as error:
            return StepResult(str(error), "failed")
        self.session.emit(Notice(text=f"… {step.name}"))
        end = await self.session.delegate(
            self.key, task, title=step.name, system_prompt=system, tools=step.tools, **options
        )
        if end.reason == "limit":  # the limits are the user's, so no route leads round them
            raise LimitReached(f"{end.message}\n{how_to_resume(self.session)}".strip())
        return StepResult(end.text) if end.reason == "done" else StepResult(end.message, end.reason)

    async def _ask_for_fields(self) -> StepResult:
        reply = await self._ask_model(_FIELDS, self.step.fields)
        if reply.error:
            return reply
        found = json_object(reply.output) or {}
        if missing := [name for name in self.step.fields if name not in found]:
            return StepResult(tr("The model's reply is not JSON with {keys}.", keys=", ".join(missing)), "failed")
        return StepResult(json.dumps({name: found[name] for name in self.step.fields}, ensure_ascii=False))

    async def _route(self) -> StepResult:
        step, subject = self.step, self._filled(self.step.prompt)
        captured = dict.fromkeys(groups(step), "")
        for pattern, target in step.rules.items():
            try:
                found = await asyncio.to_thread(regex.search, pattern, subject, timeout=_RULE_SECONDS, concurrent=True)
            except TimeoutError:
                return StepResult(tr("The rule {pattern} takes too long. Simplify it.", pattern=pattern), "timeout")
            if found:
                return StepResult(json.dumps(captured | found.groupdict(""), ensure_ascii=False), chosen=target)
        chosen = None
        if step.choices:
            reply = await self._ask_model(_CHOICES, step.choices | _UNCLEAR)
            if reply.error:
                return reply
            chosen = _choice(reply.output, step.choices)
        return StepResult(json.dumps(captured, ensure_ascii=False), chosen=chosen or step.unclear)

    async def _call_tool(self) -> StepResult:
        session, name = self.session, self.step.tool or ""
        template, tool = self.step.arguments, session.items(TOOLS).get(name)
        key = _CODE_ARGUMENTS.get(name, "")
        if tool and key:  # the pipeline would take `cmd` for `command`, once it was filled as text
            template = repair_arguments(tool.schema, template)
        arguments = fill(template, self.state)
        if key and isinstance(code := template.get(key), str):
            language = "python" if key == "code" else session.get(HOST).shell
            arguments[key] = await asyncio.to_thread(fill_code, code, self.state, language)
        async with session.step():
            result = await session.call(self.key, name, arguments)
            if result.error == "timeout" and tool and tool.risk == "read":
                result = await self._retry(result, arguments)
        decided = session.progress_of(result.call).decided
        if result.error == "denied" and decided and decided.decision in ("rejected", "expired"):
            return _refusal(decided)
        if name == "read_file" and not result.error and _is_cut_short(result.content, arguments.get("limit")):
            advice = tr("Read a part with offset and limit, or use a script step, whose read_text gives all of it.")
            return StepResult(tr("The file is too long for one read_file step.") + f" {advice}", "failed")
        return StepResult(result.content, result.error)

    async def _retry(self, first: ToolResult, arguments: dict[str, object]) -> ToolResult:
        session, key = self.session, f"{self.key}.retry"
        if earlier := session.progress_of(key).result:
            return earlier
        session.emit(Notice(text=tr("{reason} Trying again in {wait:g} s.", reason=first.content, wait=_RETRY_WAIT)))
        await asyncio.sleep(_RETRY_WAIT)
        result = await session.call(key, first.name, arguments)
        reason, outcome = f"{first.error}: {first.content}", result.error or "done"
        await session.record(
            StepRetried(key=self.key, step=self.step.name, reason=reason, wait=_RETRY_WAIT, outcome=outcome)
        )
        return result

    async def _confirm(self, key: str, question: str) -> StepResult:
        title, *details = question.strip().splitlines() or [self.step.name]
        decided = await self.session.get(APPROVER).ask(self.session, key, title, details)
        return StepResult("yes") if decided.decision == "approved" else _refusal(decided)

    async def _ask(self, question: str) -> StepResult:
        session = self.session
        title, *details = question.strip().splitlines() or [self.step.name]
        approver = session.get(APPROVER)
        attempts = itertools.count(1)
        while True:  # the question stands after a bare yes, or if another branch's question took the message
            decided = await approver.ask(session, f"{self.key}.{next(attempts)}", title, details, in_words=True)
            if decided.decision == "rejected" and not decided.operator:  # nobody said no: a message was sent
                if session.queue:
                    return StepResult(session.queue.pop().text)
            elif decided.decision != "approved":
                return _refusal(decided)
            elif words := decided.reason.strip():
                return StepResult(words)


def _is_cut_short(page: str, limit: object) -> bool:
    """Tell whether a page of `read_file` holds less than was asked for. A model would read on, but a step cannot."""
    footer = _PAGE_FOOTER.search(page)
    lacks_lines = footer is not None and str(int(footer["last"]) - int(footer["first"]) + 1) != str(limit)
    return lacks_lines or _CUT_LINE in page


def _refusal(decided: ApprovalDecided) -> StepResult:
    if decided.decision == "expired":
        return StepResult(tr("The request expired unanswered."), "expired")
    if decided.reason:
        return StepResult(tr("The request was rejected: {reason}", reason=decided.reason), "rejected")
    return StepResult(tr("The request was rejected."), "rejected")


def _choice(reply: str, choices: Mapping[str, str]) -> str | None:
    """Return the choice that a reply is, perhaps with a remark after it.

    A sentence may say "not search", so it is none."""
    word = re.split(r"[:：\n]", reply.strip())[0].strip("`'\"*.。-[] \n").casefold()
    return next((name for name in choices if name.casefold() == word), None)
