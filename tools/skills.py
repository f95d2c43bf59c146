"""The `skills` plugin: SKILL.md folders, listed by description and loaded on demand or as `/name`.

The `skill` tool also loads Buddy's own guides, which the descriptions of their tools name."""

import asyncio
import contextlib
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import yaml

from buddy.agent.command import COMMANDS, Command, Ui
from buddy.agent.session import Session
from buddy.common.errors import BuddyError
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST, Host
from buddy.kernel.scope import Source
from buddy.plugins.context import PluginContext
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Result, Tool, ToolError

from .guidance import GuidanceFolder, keep_loaded, read_or_warn, user_folders

inject = [HOST]

_GUIDES = Path(__file__).with_name("guides")
_MOST_SKILLS = 200
_LISTING_CHARACTERS = 12_000
_HEADING = "Skills are the user's instructions for kinds of job. When one fits, load it with the skill tool first:"
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    for_model: bool
    source: GuidanceFolder
    path: PurePath

    async def text(self, host: Host) -> str:
        """Read afresh, so that a skill can be tried while it is being written."""
        if (text := await self.source.read(self.path)) is None:
            raise FileNotFoundError(self.path)
        within_reach = self.source.host is host or host.is_local
        where = f"are in {self.path.parent}" if within_reach else "are on another computer, out of reach"
        return f"{split_front_matter(text)[1]}\n\n[Any files that this skill names {where}.]"


class LoadSkill(Arguments):
    name: str


async def apply(ctx: PluginContext, config: None) -> None:
    offers = contextlib.ExitStack()
    guides = {f"{path.stem}-guide": path for path in sorted(_GUIDES.glob("*.md"))}

    async def load(project: list[GuidanceFolder]) -> None:
        own = user_folders(workspace := ctx.get(WORKSPACE_CONFIG))
        if not workspace.composition.guest:
            own.insert(0, replace(own[0], folder=Path.home() / ".agents"))  # other agents read this one too
        folders = [(source, source.folder / "skills") for source in own]
        folders += [(source, source.folder / ".agents" / "skills") for source in project]
        skills = {skill.name: skill for source, folder in folders for skill in await _skills_in(ctx, source, folder)}
        offers.close()
        for skill in skills.values():  # a folder must not redefine /undo, or take a name that a plugin needs
            offers.callback(ctx.add(COMMANDS, skill.name, _command(skill), source=Source.SKILL))
        if listed := {name: skill for name, skill in sorted(skills.items()) if skill.for_model}:
            offers.callback(ctx.prompt(_listing(listed)))
        offers.callback(ctx.tool(_tool(listed, guides)))

    await keep_loaded(ctx, load)


async def _skills_in(ctx: PluginContext, source: GuidanceFolder, folder: PurePath) -> list[Skill]:
    try:
        entries = await source.host.entries(await source.host.resolve(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    paths = [folder / entry.path.name / "SKILL.md" for entry in entries if entry.kind in ("folder", "link")]
    if len(paths) > _MOST_SKILLS:
        ctx.warn(tr("Only the first {count} skills in {path} are loaded.", count=_MOST_SKILLS, path=folder))
    skills = []
    for path in paths[:_MOST_SKILLS]:
        if (text := await read_or_warn(ctx, source, path)) is None:
            continue
        facts = split_front_matter(text)[0]
        name, description = facts.get("name") or path.parent.name, facts.get("description")
        if not description:
            ctx.warn(tr("Skipped {path}: begin it with a `description:` line between two lines of `---`.", path=path))
        elif not _NAME.fullmatch(name):
            ctx.warn(tr("Skipped {path}: a skill's name is up to 64 letters, digits and hyphens.", path=path))
        else:
            for_model = facts.get("disable-model-invocation", "").lower() != "true"
            skills.append(Skill(name, one_line(description, 1024), for_model, source, path))
    return skills


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the plain-text fields between the opening `---` lines, and the rest."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    fields: Any
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)  # makes only strings, lists and mappings
    except (yaml.YAMLError, RecursionError):  # published skills often have a bare colon in the description
        fields = dict(re.findall(r"^([\w-]+):[ \t]*(.*)$", found[1], re.MULTILINE))
    items = fields.items() if isinstance(fields, dict) else ()
    return {key: value.strip() for key, value in items if isinstance(value, str)}, text[found.end() :].strip()


def _listing(skills: dict[str, Skill]) -> str:
    """List the skills for the prompt. With many skills the descriptions are shortened, so that none is left out."""
    too_long = sum(len(skill.description) for skill in skills.values()) > _LISTING_CHARACTERS
    width = _LISTING_CHARACTERS // len(skills) if too_long else 1024
    return "\n".join([_HEADING, *(f"- {name}: {one_line(skill.description, width)}" for name, skill in skills.items())])


def _tool(skills: dict[str, Skill], guides: dict[str, Path]) -> Tool[LoadSkill]:
    async def preview(call: Call, arguments: LoadSkill) -> Preview:
        if arguments.name not in (names := skills | guides):
            raise ToolError(f"There is no skill {arguments.name!r}. Use: {', '.join(names)}.", "not_found")
        return Preview(title=arguments.name, subject=arguments.name)

    async def run(call: Call, arguments: LoadSkill) -> Result:
        if skill := skills.get(arguments.name):
            text = await skill.text(call.host)
        else:
            text = await asyncio.to_thread(guides[arguments.name].read_text, "utf-8")
        return Result(text, details={"skill": arguments.name})  # by which a compaction knows to keep it

    return Tool("skill", "Load a skill's instructions, and follow them.", LoadSkill, run, "read", preview)


def _command(skill: Skill) -> Command:
    async def run(session: Session, argument: str, ui: Ui) -> None:
        try:
            text = await skill.text(session.get(HOST))
        except OSError as error:
            raise BuddyError(tr("Cannot read {path}. Restore it, or run /reload.", path=skill.path)) from error
        attachment = f"The user asks you to follow this skill now.\n\n{text}"
        await session.send(f"/{skill.name} {argument}".strip(), [{"name": f"skill {skill.name}", "text": attachment}])

    return Command(skill.name, one_line(skill.description).replace("{", "{{").replace("}", "}}"), run)
