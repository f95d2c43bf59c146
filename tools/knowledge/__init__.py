"""The `knowledge` plugin: `search_knowledge`, over the folders that the settings name."""

from pydantic import Field

from buddy.config.options import Options
from buddy.host.base import HOST
from buddy.plugins.context import PluginContext
from buddy.store.base import STORE
from buddy.toolkit.gate import POLICY

inject = [HOST, STORE, POLICY]


class Config(Options):
    paths: list[str] = Field([], description="Folders or files to search, absolute or from the workspace.")


def apply(ctx: PluginContext, config: Config) -> None:
    if config.paths:
        from .searching import offer_search

        offer_search(ctx, config.paths)
