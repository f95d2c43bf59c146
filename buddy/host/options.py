"""The settings that every built-in host takes."""

from pydantic import Field

from buddy.config.options import Options


class HostOptions(Options):
    pass_env: list[str] = Field([], description="Secret environment variables that commands get all the same.")
