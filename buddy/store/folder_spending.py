"""What the sessions of one folder have spent."""

from buddy.store.base import Store
from buddy.store.spending import Spending


async def spending_in(store: Store, folder: str, *, since: float) -> Spending:
    total = Spending()
    for info in await store.sessions(workspace=folder):
        if info.updated >= since:
            total.include(await store.spending(root=info.id, since=since))
    return total
