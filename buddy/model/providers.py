"""How providers differ, as data. A server that matches no row is treated as GENERIC."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from buddy.model.quirks import LONG_REPLY

Fields = Mapping[str, Any]

_VERSION = re.compile(r"\d+(\.\d+)*")


@dataclass(frozen=True)
class Thinking:
    """The request fields that switch thinking."""

    on: Fields
    off: Fields
    effort: tuple[str, ...] = ("reasoning_effort",)
    """The path of the field that takes an effort; empty if there is none."""


@dataclass(frozen=True)
class Provider:
    name: str
    address: str = ""
    """A pattern for the whole of a URL's `host` or `host:port`."""
    owner: str = ""
    """What its model list gives as `owned_by`, which tells a self-hosted server at any address."""
    family: str = ""
    """A pattern for the start of its models' names, which tells them behind a gateway."""
    url: str = ""
    per_account: bool = False
    """Each account has an address and model names of its own, so `url` only shows the form."""
    default_model: str = ""

    thinking: Thinking = Thinking({"reasoning_effort": "medium"}, {"reasoning_effort": "none"})
    thinking_by_model: Mapping[str, Thinking] = field(default_factory=dict)
    """Exceptions, by a pattern for the model's name."""
    reasoning: Literal["echoed", "required", "refused"] = "echoed"
    """What it makes of reasoning in the history. Where `required`, a message with none gets `filler`."""
    filler: str = " "
    max_tokens_field: str = "max_tokens"
    always_sent: Fields = field(default_factory=dict)
    keeps_alive: bool = True
    output_tokens: int | None = None
    """What to ask of any of its models, where its own default is small."""
    writes_to_the_end: bool = False
    """With no limit in the request, a reply may be as long as the model allows."""
    caches_when_marked: str = ""
    """A pattern for the names of the models that cache only what `cache_control` marks."""
    has_responses: bool = False
    """A model that needs the Responses API is asked through it here."""

    throttles_as_quota: bool = False
    """Its `insufficient_quota` means "slow down", not "pay up"."""
    overflows_silently: bool = False
    """An empty stream means that the request was too long."""

    window_source: Literal["models", "props", "ps", "prices"] = "models"
    priced_as: str = ""
    """Its id in genai-prices."""
    lists_prices: bool = False
    """Its model list has `pricing`, in dollars a token."""
    weekends_off_peak: bool = False

    def default_among(self, offered: Collection[str]) -> str:
        """Return the default model, or its newest version on offer if it has been retired. Empty if there is none."""
        if not offered or self.default_model in offered:
            return self.default_model
        versions = [name for name in offered if _VERSION.sub("", name) == _VERSION.sub("", self.default_model)]
        return max(versions, key=lambda name: list(map(int, re.findall(r"\d+", name))), default="")


_BY_TYPE = Thinking({"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}})
_BY_TEMPLATE = Thinking(
    {"chat_template_kwargs": {"enable_thinking": True}},
    {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"},
)
_BY_FLAG = Thinking({"enable_thinking": True}, {"enable_thinking": False}, effort=())

GENERIC = Provider("", thinking=_BY_TEMPLATE, caches_when_marked="claude", has_responses=True)
DEEPSEEK = Provider(
    "DeepSeek",
    r"api\.deepseek\.com",
    family="deepseek",
    url="https://api.deepseek.com",
    default_model="deepseek-flash",
    thinking=_BY_TYPE,
    reasoning="required",
    filler="",
    priced_as="deepseek",
    weekends_off_peak=True,
)
QWEN = Provider(
    "Qwen",
    r".*(dashscope[\w.-]*|\.maas)\.aliyuncs\.com",
    family="qwen",
    url="https://dashscope.aliyuncs.com/compatible-mode/v1",
    default_model="qwen-plus",
    thinking=_BY_FLAG,
    always_sent={"preserve_thinking": True},
    throttles_as_quota=True,
)
KIMI = Provider(
    "Kimi",
    r"api\.moonshot\.(cn|ai)",
    family="kimi",
    url="https://api.moonshot.cn/v1",
    default_model="kimi-k2.6",
    thinking=replace(_BY_TYPE, effort=()),
    thinking_by_model={"kimi-k[3-9]": Thinking({}, {"reasoning_effort": "low"})},  # these always think
    reasoning="required",
    priced_as="moonshotai",
)
ZHIPU = Provider(
    "Zhipu",
    r"open\.bigmodel\.cn",
    family="glm",
    url="https://open.bigmodel.cn/api/paas/v4",
    default_model="glm-5.3",
    thinking=replace(_BY_TYPE, effort=()),
    thinking_by_model={r"glm-5\.[3-9]": _BY_TYPE},
    always_sent={"tool_stream": True},  # else a call's arguments are held back, and a long one times out
    priced_as="zhipuai",
)
ARK = Provider(
    "Volcengine Ark",
    r"ark\.[\w-]+\.(volces|bytepluses)\.com",
    family="doubao",
    url="https://ark.cn-beijing.volces.com/api/v3",
    thinking=_BY_TYPE,
    output_tokens=LONG_REPLY,
)
MINIMAX = Provider(
    "MiniMax",
    r"api\.minimaxi?\.(com|io)",
    family="minimax",
    url="https://api.minimaxi.com/v1",
    default_model="MiniMax-M3",
    thinking=Thinking({"thinking": {"type": "adaptive"}}, _BY_TYPE.off, effort=()),
    max_tokens_field="max_completion_tokens",
    priced_as="minimax",
)
SILICONFLOW = Provider(
    "SiliconFlow", r"api\.siliconflow\.(cn|com)", url="https://api.siliconflow.cn/v1", thinking=_BY_FLAG
)
OPENAI = Provider(
    "OpenAI",
    r"api\.openai\.com",
    url="https://api.openai.com/v1",
    default_model="gpt-5.4-mini",
    max_tokens_field="max_completion_tokens",
    has_responses=True,
    window_source="prices",
    priced_as="openai",
)
AZURE = replace(
    OPENAI,
    name="Azure",
    address=r".*\.(openai|cognitiveservices|services\.ai)\.azure\.(com|cn|us)",
    url="https://RESOURCE.openai.azure.com/openai/v1",
    per_account=True,
    default_model="",
    priced_as="azure",
)
OLLAMA = Provider(
    "Ollama", r".*:11434", owner="library", url="http://127.0.0.1:11434/v1", writes_to_the_end=True, window_source="ps"
)
LLAMA_CPP = Provider(
    "llama.cpp",
    owner="llamacpp",
    url="http://127.0.0.1:8080/v1",
    thinking=_BY_TEMPLATE,
    keeps_alive=False,
    writes_to_the_end=True,
    window_source="props",
)
LM_STUDIO = Provider(
    "LM Studio",
    r".*:1234",
    owner="organization_owner",
    url="http://127.0.0.1:1234/v1",
    thinking=_BY_TEMPLATE,
    writes_to_the_end=True,
    overflows_silently=True,
)
VLLM = Provider("vLLM", owner="vllm", url="http://127.0.0.1:8000/v1", thinking=_BY_TEMPLATE, writes_to_the_end=True)

PROVIDERS = (
    DEEPSEEK,
    QWEN,
    KIMI,
    ZHIPU,
    ARK,
    MINIMAX,
    SILICONFLOW,
    OPENAI,
    AZURE,
    OLLAMA,
    LLAMA_CPP,
    LM_STUDIO,
    VLLM,
    Provider(
        "OpenRouter",
        r"openrouter\.ai",
        thinking=Thinking({"reasoning": {"enabled": True}}, {"reasoning": {"enabled": False}}, ("reasoning", "effort")),
        writes_to_the_end=True,
        caches_when_marked="anthropic/|claude|qwen/",
        priced_as="openrouter",
        lists_prices=True,
    ),
    Provider("Gemini", r"generativelanguage\.googleapis\.com", window_source="prices", priced_as="google"),
    Provider("Mistral", r"api\.mistral\.ai", reasoning="refused", priced_as="mistral"),
    replace(ZHIPU, name="Z.ai", address=r"api\.z\.ai", url="", default_model="", priced_as="zai"),
    Provider("Anthropic", r"api\.anthropic\.com", window_source="prices", priced_as="anthropic"),
    Provider("Cerebras", r"api\.cerebras\.ai", priced_as="cerebras"),
    Provider("Fireworks", r"api\.fireworks\.ai", priced_as="fireworks"),
    Provider("Groq", r"api\.groq\.com", priced_as="groq"),
    Provider("Together", r"api\.together\.xyz", priced_as="together"),
    Provider("xAI", r"api\.x\.ai", priced_as="x-ai"),
)

BY_PREFIX = {"OPENAI": OPENAI, "DEEPSEEK": DEEPSEEK}
"""Whose key each family of variables holds, when nothing names a URL."""


def provider_at(url: str) -> Provider:
    address = urlsplit(url).netloc.rpartition("@")[2].lower().removesuffix(":443")
    return next((row for row in PROVIDERS if row.address and re.fullmatch(row.address, address)), GENERIC)


def provider_owning(owner: object) -> Provider:
    return next((row for row in PROVIDERS if row.owner and row.owner == owner), GENERIC)


def relaying(provider: Provider, model: str) -> Provider:
    """Return the provider facts for a model. An unknown server may be a gateway that passes on its maker's quirks."""
    if provider.name or (maker := _maker(model)) is None:
        return provider
    return replace(provider, always_sent=maker.always_sent, throttles_as_quota=maker.throttles_as_quota)


def thinking_for(provider: Provider, model: str) -> Thinking:
    """Return how to switch a model's thinking.

    An unknown server may run the model itself or relay to its maker, so it is told in both ways."""
    maker = _maker(model)
    if provider.name or maker is None:
        return _own_thinking(provider, model)
    own, makers = provider.thinking, _own_thinking(maker, model)
    return Thinking({**own.on, **makers.on}, {**own.off, **makers.off})


def _maker(model: str) -> Provider | None:
    name = model.rpartition("/")[2]
    return next((row for row in PROVIDERS if row.family and re.match(row.family, name, re.I)), None)


def _own_thinking(provider: Provider, model: str) -> Thinking:
    exceptions = (switch for names, switch in provider.thinking_by_model.items() if re.search(names, model, re.I))
    return next(exceptions, provider.thinking)
