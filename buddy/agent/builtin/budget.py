"""The `budget` plugin: checks spending before each request. A person is asked; a headless run stops."""

import asyncio
import datetime
from collections.abc import AsyncIterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pydantic import Field

from buddy.agent import hooks
from buddy.agent.session import Session
from buddy.common.errors import UsageError
from buddy.config.options import Options
from buddy.events.conversation import Usage
from buddy.plugins.context import PluginContext
from buddy.store.folder_spending import spending_in
from buddy.store.spending import Spending
from buddy.text import units
from buddy.text.i18n import tr
from buddy.toolkit.gate import APPROVER


class Config(Options):
    turn: float | None = Field(None, gt=0, description="The most that a turn may cost, in the price's currency.")
    session: float | None = Field(None, gt=0, description="The most that a session may cost.")
    day: float | None = Field(None, gt=0, description="The most that all sessions may cost in a day, by local time.")
    person: float = Field(
        10, gt=0, description="The most that each person in a chat app may spend in a day, where the price is known."
    )


class Budget(NamedTuple):
    period: str
    """Tells this turn, session or day from the next."""
    name: str
    setting: str
    limit: float
    spent: Spending


def apply(ctx: PluginContext, config: Config) -> None:
    raised: dict[tuple[str, str], float] = {}
    # Subagents reach a limit together, and the user answers once: for those who wait, and for their parent.
    one_at_a_time: WeakKeyDictionary[Session, asyncio.Lock] = WeakKeyDictionary()
    refusals: WeakKeyDictionary[Session, tuple[int | None, str]] = WeakKeyDictionary()

    async def require_price(session: Session) -> None:
        limited = session.options.max_cost or config.turn or config.session or config.day
        limited = limited or (_is_guest(session) and "person" in config.model_fields_set)
        # With no tokens, a model whose price is missing from its entry would seem to have one: zero.
        if limited and await session.model.price(Usage(model=session.model.name, input_tokens=1000)) is None:
            raise UsageError(
                tr(
                    "A budget needs a price, and that of {model} is unknown. Set model.price (for a model other than"
                    " the default, its price under model.endpoints), or drop the budget.",
                    model=session.model.name,
                )
            )

    async def check(session: Session) -> None:
        await require_price(session)
        root = session.root
        async with one_at_a_time.setdefault(root, asyncio.Lock()):
            turn = root.state.turn.id if root.state.turn else None
            if root in refusals and refusals[root][0] == turn:
                raise hooks.LimitReached(refusals[root][1])
            try:
                await hold_to_budgets(session)
            except hooks.LimitReached as reached:
                if session.attended:
                    refusals[root] = turn, str(reached)
                raise

    async def hold_to_budgets(session: Session) -> None:
        async for budget in _budgets(session, config):
            for currency, spent in list(budget.spent.costs.items()):
                if spent >= raised.get((budget.period, currency), budget.limit):
                    await _ask_to_go_on(session, budget, currency)
                    raised[budget.period, currency] = spent + budget.limit

    ctx.on(hooks.BEFORE_TURN, require_price)
    ctx.on(hooks.BEFORE_ATTEMPT, check)


async def _budgets(session: Session, config: Config) -> AsyncIterator[Budget]:
    root = session.root
    if (limit := root.options.max_cost or config.turn) and root.state.turn:
        setting = "--max-cost" if root.options.max_cost else "budget.turn"
        yield Budget(f"turn-{root.state.turn.id}", tr("This turn"), setting, limit, root.turn_spent)
    if config.session:
        yield Budget(f"session-{root.id}", tr("This session"), "budget.session", config.session, root.spent)
    midnight = datetime.datetime.combine(datetime.date.today(), datetime.time())
    if _is_guest(session):
        spent = await spending_in(root.store, root.info.workspace, since=midnight.timestamp())
        yield Budget(f"person-{midnight.date()}", tr("Your work today"), "budget.person", config.person, spent)
    if config.day:
        spent = await root.store.spending(since=midnight.timestamp())
        yield Budget(f"day-{midnight.date()}", tr("Today's work"), "budget.day", config.day, spent)


def _is_guest(session: Session) -> bool:
    return bool(session.workspace.config.composition.guest)


async def _ask_to_go_on(session: Session, budget: Budget, currency: str) -> None:
    limit, key = units.money({currency: budget.limit}), f"budget-{budget.period}"
    spent = units.money({currency: budget.spent.costs[currency]})
    fact = tr("{what} has cost {spent}, and its budget is {limit}.", what=budget.name, spent=spent, limit=limit)
    if (session.attended or session.progress_of(key).asked) and not _is_guest(session):
        question = tr("Spend up to {limit} more?", limit=limit)
        if (await session.get(APPROVER).ask(session, key, question, [fact])).decision == "approved":
            return
    raise hooks.LimitReached(fact + " " + tr("Raise {setting} to go on.", setting=budget.setting))
