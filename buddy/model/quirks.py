"""How models differ, as data. A name tells these at any address, so they hold behind a gateway too."""

import re


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


SEES_IMAGES = _named(
    r"\bvl\b|\dvl|vision|omni|llava|pixtral|gpt-(4o|4\.1|[5-9])|claude|gemini|gemma-?[3-9]|kimi-k(2\.[5-9]|[3-9])"
    r"|deepseek-flash|qwen3\.[5-9]-(plus|flash)|qwen3\.[89]-max|glm-[\d.]+v\b|glm-5\.[3-9]-flash|minimax-m[3-9]"
    r"|doubao-seed"
)
"""For an endpoint that does not say."""

NEEDS_RESPONSES = _named(r"\bgpt-[6-9]\b|\b(gpt-5[\d.]*|o\d)-(pro|codex)|\bcodex-")
"""These take tools, or any request at all, only through the Responses API."""

NEVER_STOPS_THINKING = _named(r"\bgpt-6-astra|\b(gpt-5[\d.]*|o\d)-(pro|codex)|\bglm-5\.[3-9]")
"""These refuse to have thinking off, so they get a low effort."""

NEEDS_PLAIN_SCHEMAS = _named(r"kimi|moonshot")

SHORT_CALL_ID = re.compile(r"[A-Za-z0-9]{9}")
"""Mistral's form, which every other model takes too."""
PLAIN_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_CALL_IDS = (
    (_named(r"(mi[sx]|minis|magis|devs|codes|pix)tral"), SHORT_CALL_ID),
    (_named(r"claude|\bgpt-\d|\bo\d\b"), PLAIN_CALL_ID),
)

LONG_REPLY = 32_000
"""Tokens enough for a long file."""
LONGEST_REPLY = 64_000
"""The most that is asked for unbidden, since providers keep that room out of the window."""
_OUTPUT_TOKENS = ((_named("deepseek"), LONGEST_REPLY), (_named("doubao|claude|minimax"), LONG_REPLY))


def call_id_form(model: str) -> re.Pattern[str] | None:
    """Return the ids that the model takes, or None if it takes any."""
    return next((form for names, form in _CALL_IDS if names.search(model)), None)


def output_tokens(model: str) -> int | None:
    """Return what to ask of a model whose replies are cut short unless the request asks for more."""
    return next((tokens for names, tokens in _OUTPUT_TOKENS if names.search(model)), None)
