"""`/accept`: going from a plan to the work."""

from buddy.agent.command import Command, Ui
from buddy.agent.session import Session
from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.text.i18n import later, tr
from buddy.toolkit.gate import POLICY
from buddy.toolkit.options import MODES, Mode


def mode_after_plan(session: Session) -> Mode | None:
    """Return the mode that accepting would go on in: the one picked since the plan, else the one that sessions start
    in.

    None unless the conversation ends with a plan."""
    policy = session.find(POLICY)
    if not (policy and session.state.has_plan) or session.running:
        return None
    return next((mode for mode in (session.options.mode, policy.starting_mode) if mode and mode != "plan"), "default")


async def accept_plan(session: Session, name: str = "") -> None:
    session.require_idle()
    if (usual := mode_after_plan(session)) is None:
        raise BuddyError(tr("There is no plan to accept. Switch to plan mode, and say what you want done."))
    working = [mode for mode in MODES if mode != "plan"]
    if name and name not in working:
        raise UsageError(tr("A plan cannot be carried out in {name} mode.", name=name) + did_you_mean(name, working))
    mode = name or usual
    if mode != session.options.mode:
        if not session.attended:  # the line may be someone else's text, which must not gain rights
            raise UsageError(tr("A mode lasts for one run. Give it with --mode."))
        await session.set_options(mode=mode)
    await session.send(tr("I accept the plan. Carry it out."))


async def _accept(session: Session, name: str, ui: Ui) -> None:
    await accept_plan(session, name)


ACCEPT = Command("accept", later("Accept the plan and carry it out"), _accept, "[mode]")
