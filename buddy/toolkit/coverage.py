"""How policy learns what undo could not bring back."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import PurePath

from buddy.kernel.keys import Service

UNCOVERED = Service[Callable[[Sequence[PurePath]], Awaitable[list[PurePath]]]]("uncovered")
"""Picks the paths that are, hold or lie in something of which undo keeps no copy."""
