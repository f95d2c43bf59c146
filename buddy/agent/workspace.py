"""What a session needs of the workspace that it runs in."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeVar

from buddy.config.workspace_config import WorkspaceConfig
from buddy.kernel.kernel import Kernel
from buddy.kernel.keys import Service

T = TypeVar("T")


class SessionWorkspace(Protocol):
    config: WorkspaceConfig
    kernel: Kernel

    def get(self, service: Service[T]) -> T:
        """Return a service that work cannot go on without. If its plugin failed, that is the error."""

    def warn(self, message: str) -> None: ...
    def step(self) -> AbstractAsyncContextManager[None]:
        """Return the guard that each step of a turn holds, so that plugins change only between steps."""
