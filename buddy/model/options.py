"""The settings of an endpoint."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from buddy.config.options import Options

ThinkingLevel = Literal["on", "off", "minimal", "low", "medium", "high", "max"]


def _switch_as_word(value: object) -> object:
    """Turn a boolean into `on` or `off`. YAML reads a bare `on` or `off` as a boolean."""
    return ("on" if value else "off") if isinstance(value, bool) else value


class Price(Options):
    input: float = Field(ge=0, allow_inf_nan=False, description="For a million input tokens.")
    cached_input: float | None = Field(
        default=None,
        ge=0,
        allow_inf_nan=False,
        description="For a million input tokens read from the cache; else `input`.",
    )
    cache_write: float | None = Field(
        default=None,
        ge=0,
        allow_inf_nan=False,
        description="For a million input tokens reported as written to the cache; else 1.25 times `input`.",
    )
    output: float = Field(ge=0, allow_inf_nan=False, description="For a million output tokens.")
    currency: str = Field(default="USD", pattern="^[A-Za-z]{3}$", description="A code such as USD or CNY.")


class RequestOptions(Options):
    thinking: Annotated[ThinkingLevel | None, BeforeValidator(_switch_as_word)] = Field(
        default=None, description="on, off, or an effort such as low or high. Unset, the endpoint decides."
    )
    temperature: float | None = Field(default=None, ge=0, le=2, description="Unset, none is sent.")
    max_tokens: int | None = Field(
        default=None, gt=0, description="The longest reply, in tokens. Unset, it suits the model."
    )
    timeout: float = Field(default=300, gt=0, description="Seconds of silence after which a request counts as stalled.")
    retries: int = Field(default=4, ge=0, description="How often a request is tried again after a temporary fault.")
    extra_body: dict[str, Any] = Field(default={}, description="Fields added to every request; a null takes one out.")


class EndpointOptions(RequestOptions):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    base_url: str = Field(default="", description="The endpoint's URL, which usually ends in /v1.")
    api_key: str = Field(default="", repr=False, description="Its key. A local server needs none.")
    model: str = Field(default="", description="The model's name at the endpoint.")
    api: Literal["chat", "responses"] | None = Field(
        default=None, description="Chat Completions or the Responses API. Unset, it suits the model."
    )
    context_window: int | None = Field(default=None, gt=0, description="The window in tokens. Unset, it is discovered.")
    images: bool | None = Field(default=None, description="Whether the model takes images. Unset, it is discovered.")
    price: Price | None = Field(default=None, description="What the model costs. Unset, it is looked up.")
    headers: dict[str, str] = Field(
        default={}, repr=False, description="Headers added to every request, guarded like keys."
    )
    proxy: str | Literal[False] | None = Field(
        default=None,
        repr=False,
        description="An http, https or socks5 URL, or false for none. Unset, the system's is used.",
    )
    ca_file: str = Field(default="", description="A PEM file of authorities to trust beside the system's.")
    client_cert: str = Field(default="", description="A PEM file with a client certificate and its unencrypted key.")


class Config(EndpointOptions):
    endpoints: dict[str, EndpointOptions] = Field(
        default={}, description="More endpoints by name, for --model and /model. Each takes the options above."
    )
    env_file: bool = Field(default=True, description="Whether a workspace's .env may name the endpoint.")
