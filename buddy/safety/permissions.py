"""The `permissions` plugin: the policy that decides whether a call runs, asks or is refused."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.options import Options
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.sessions import Notice
from buddy.kernel.context import Context
from buddy.safety.call_facts import CallFacts, facts_of
from buddy.safety.paths import PathBoundaries
from buddy.safety.rules import Rule
from buddy.store.base import STORE
from buddy.text.i18n import tr
from buddy.toolkit.gate import POLICY, UNCOVERED, Verdict
from buddy.toolkit.options import Mode
from buddy.toolkit.tool import TOOLS, Call, Caller, Tool

inject = [STORE]
provides = [POLICY]

RuleText = Annotated[str, AfterValidator(lambda text: str(Rule.parse(text)))]

_PLAN = "Not run: plan mode only reads. Finish looking, then present your plan; the user can change the mode."


class Config(Options):
    mode: Mode = Field("default", description="The mode that a session starts in.")
    allow: list[RuleText] = Field([], description="Rules for calls that run without a question.")
    deny: list[RuleText] = Field([], description="Rules for calls that are refused in every mode.")
    allow_read_only: bool = Field(
        False, description="Run commands that plainly only read the workspace, such as `ls` or `git status`, unasked."
    )


def apply(ctx: Context, config: Config) -> None:
    permissions = Permissions(ctx, config)
    ctx.provide(POLICY, permissions)
    ctx.on("model/request", permissions.warn_of_unused_rules)  # by then, the tools have all started


class Permissions:
    def __init__(self, ctx: Context, config: Config) -> None:
        self.config, self.starting_mode = config, config.mode
        self._store, self._workspace_config = ctx.get(STORE), ctx.get(WORKSPACE_CONFIG)
        self._ctx = ctx
        self._checked: set[str] = set()
        self._key = ("permissions", ascii(str(self._workspace_config.folder)))

    def check_rule(self, rule: str) -> None:
        try:
            Rule.parse(rule)
        except ValueError as error:
            raise UsageError(str(error)) from None

    def warn_of_unused_rules(self, session: Caller) -> None:
        """Say once if a rule names no tool: misspelt, a deny rule would protect nothing in silence."""
        fresh = [text for text in (*self.config.deny, *session.options.allow) if text not in self._checked]
        self._checked.update(fresh)
        for rule in map(Rule.parse, fresh):
            tools = self._ctx.items(TOOLS)
            if not rule.tool.startswith("mcp__") and not any(map(rule.is_for, tools)):
                said = tr("The rule {rule} has no effect, since no such tool is running.", rule=rule)
                self._ctx.warn(said + did_you_mean(rule.tool, tools))

    async def saved(self) -> list[str]:
        """Return this workspace's "always" rules. They are read each time, since another process may revoke one."""
        return await self._store.get_value(*self._key) or []

    async def remember(self, rules: list[str]) -> None:
        await self._store.set_value(*self._key, list(dict.fromkeys([*await self.saved(), *rules])))

    async def revoke(self, rules: Sequence[str]) -> None:
        await self._store.set_value(*self._key, [rule for rule in await self.saved() if rule not in rules] or None)

    async def judge(self, tool: Tool[Any], call: Call) -> Verdict:
        paths = (*call.preview.reads, *call.preview.changes)
        if self._workspace_config.composition.guest and not all(p.is_relative_to(call.host.workspace) for p in paths):
            # The host would refuse too, but only after a question, and after undo had copied the file.
            return Verdict("deny", "Not run: only the user's own folder can be used. Do not try another way.")
        denials = [Rule.parse(text) for text in self.config.deny]
        off_limits = [rule for rule in denials if rule.tool == "*" and rule.pattern and call.risk != "read"]
        hidden = [await rule.denied_paths(call.host) for rule in off_limits]
        facts = await facts_of(call, PathBoundaries(call.host, self._workspace_config.home, hidden))
        verdict = await self._judge_in(call.session.options.mode, tool, call, facts, denials)
        offers_auto = verdict.action == "ask" and await self._auto_would_confine(tool, call, facts, denials)
        return replace(verdict, hidden=hidden, offers_auto=offers_auto)

    async def _auto_would_confine(self, tool: Tool[Any], call: Call, facts: CallFacts, denials: list[Rule]) -> bool:
        """Tell whether `auto` would run the call unasked, in the sandbox."""
        if call.risk != "execute" or call.session.options.mode == "auto" or await _why_unconfined(call):
            return False
        return (await self._judge_in("auto", tool, call, facts, denials)).action == "run"

    async def _judge_in(
        self, mode: Mode | None, tool: Tool[Any], call: Call, facts: CallFacts, denials: list[Rule]
    ) -> Verdict:
        for rule in denials:
            if await facts.is_denied_by(rule):
                return Verdict("deny", f"Not run: the user's rule {rule} forbids it. Do not try another way.")
        if call.preview.exports and await facts.sensitivity():
            return Verdict("deny", "Not run: a file that may hold secrets cannot be sent anywhere.")
        in_auto = mode == "auto" and call.risk != "read" and "execute" in (tool.risk, call.risk)
        unconfined_because = await _why_unconfined(call) if in_auto else ""
        confined = in_auto and not unconfined_because
        if call.by_user:  # a goal's check may run a script that the model has rewritten
            return Verdict("run", confined=confined)
        if mode == "plan" and call.risk != "read":
            return Verdict("deny", _PLAN)
        if call.preview.confirmation:
            return Verdict("ask", _sentences(call.preview.confirmation, *facts.concerns))
        if facts.opaque and any(rule.pattern and (rule.tool == "shell" or rule.is_for(call.name)) for rule in denials):
            reason = tr("Buddy cannot tell what this command runs, so it cannot check your deny rules.")
            return Verdict("ask", _sentences(reason, unconfined_because), confined)
        if not (confined or await call.host.sandbox_limits(False)) and await facts.reaches_denied():
            reason = tr("This command reads a whole folder, which may hold files that your rules deny.")
            return Verdict("ask", _sentences(reason, unconfined_because))
        if mode == "full" or tool.unasked:
            return Verdict("run", confined=confined)
        question = call.preview.question
        if confined:
            question = _sentences(question, await self._beyond_undo(call, facts))
        sandbox_suffices = confined and call.risk == "execute" and not (facts.deletes or facts.doubt or question)
        if sensitivity := await facts.sensitivity():
            if sandbox_suffices:  # it keeps those paths from the command
                return Verdict("run", confined=True)
            return Verdict("ask", _sentences(question, sensitivity, unconfined_because), confined)
        if not confined and await facts.reaches_secrets():
            reason = tr("This command reads a whole folder, which may hold secret files such as .env.")
            return Verdict("ask", _sentences(question, reason, unconfined_because, *facts.concerns))
        if not (facts.outside or question) and (call.risk == "read" or (call.risk == "write" and mode != "careful")):
            return Verdict("run")
        rules, read_only = await self._allowing(call), self.config.allow_read_only and call.name == "shell"
        if any(not rule.pattern for rule in rules) or await facts.is_allowed_by(rules, read_only=read_only):
            if unconfined_because and not call.session.progress_of(call.id).asked:
                said = tr("Your rules allow this command, so it runs without the sandbox.")
                await call.session.root.record(Notice(text=f"{unconfined_because} {said}"))
            return Verdict("run", confined=confined)
        if sandbox_suffices:
            return Verdict("run", confined=True)
        # A rule that was saved for one loss would let every later one through unseen.
        always = [] if question else await facts.always(rules, read_only=read_only)
        return Verdict("ask", _sentences(question, unconfined_because, *facts.concerns), confined, always)

    async def _beyond_undo(self, call: Call, facts: CallFacts) -> str:
        """Return the question about a command that moves what undo could not bring back."""
        paths = await facts.taken_away()
        if paths and (uncovered := self._ctx.find(UNCOVERED)):
            paths = await uncovered(paths)
        names = ", ".join(map(call.host.shown, paths[:5])) + ", …" * (len(paths) > 5)
        return tr("This command may move or remove what undo does not cover: {paths}.", paths=names) if paths else ""

    async def _allowing(self, call: Call) -> list[Rule]:
        written = map(Rule.parse, (*self.config.allow, *call.session.options.allow))
        saved = [replace(Rule.parse(text), saved=True) for text in await self.saved()]
        return [rule for rule in (*written, *saved) if rule.is_for(call.name)]


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


async def _why_unconfined(call: Call) -> str:
    if call.preview.unconfined:
        return tr("This call would run outside the sandbox.")
    return await call.host.why_no_sandbox() or ""
