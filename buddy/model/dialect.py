"""Writes a request in the way that one model at one endpoint takes it, and learns from what it refuses."""

import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from buddy.model import quirks
from buddy.model.base import Request
from buddy.model.chat.assembly import ReplyAssembly
from buddy.model.messages import Message, images_in, with_call_ids, without_images
from buddy.model.options import EndpointOptions
from buddy.model.providers import Provider
from buddy.model.schemas import with_plain_schema
from buddy.text.i18n import tr

Body = dict[str, Any]

CONVERSATION_FIELDS = ("model", "messages", "input", "tools", "stream", "store")
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_BLIND = re.compile(
    r"unknown variant `image_url`|not (a |an )?(multi-?modal|vision|vlm)|image_url is only supported"
    r"|(not support|that support)\w* (the )?(image|vision|multi-?modal)s?\b(?!/| (format|type|size|of|with|url))"
    r"|(image inputs?|images) (is|are) not supported|不支持(图片|图像|多模态)(?!格式|类型)"
)
_MUST_THINK = re.compile(r"关闭思考|始终思考|cannot be (disabled|.none)|not support .none|.none. is not|is mandatory")
_CALL_ID = re.compile(r"tool[_ ](call|use)[_ .]id|tool_calls\W+\d+\W+id")


class Dialect(ABC):
    """What the wire formats have in common."""

    path: ClassVar[str]
    assembly: ClassVar[type[ReplyAssembly]]

    def __init__(self, provider: Provider, options: EndpointOptions, model: str) -> None:
        self.provider, self._options, self._model = provider, options, model
        self.refuses_images = False
        self._refused: list[tuple[str, object]] = []
        """Optional fields, each with its value: one effort may be refused and another taken."""
        self._always_thinks = bool(quirks.NEVER_STOPS_THINKING.search(model))
        self._plain_schemas = bool(quirks.NEEDS_PLAIN_SCHEMAS.search(model))
        self._call_ids = quirks.call_id_form(model)

    def body(self, request: Request, max_tokens: int | None = None) -> Body:
        options, level = self._options, request.thinking or self._options.thinking
        optional = {
            "temperature": options.temperature if request.temperature is None else request.temperature,
            "tool_choice": "none" if request.tools and not request.may_call else None,
            **self._settings("low" if level == "off" and self._always_thinks else level, max_tokens),
        }
        messages = with_call_ids(request.messages, self._call_ids) if self._call_ids else request.messages
        if self.refuses_images:
            messages = without_images(messages, "(An image, which this model cannot see.)")
        tools = request.tools if request.may_call or ("tool_choice", "none") not in self._refused else []
        tools = [with_plain_schema(tool) for tool in tools] if self._plain_schemas else tools
        body = {"model": self._model, **self._conversation(messages, tools), "stream": True}
        body |= {name: value for name, value in optional.items() if (name, value) not in self._refused}
        return {name: value for name, value in (body | options.extra_body).items() if value is not None}

    def unasked(self, body: Body) -> set[str]:
        """Return the fields that Buddy adds of its own accord, and can do without."""
        own = {"stream_options", *self.provider.always_sent, *(() if self._options.max_tokens else LIMIT_FIELDS)}
        return (own & body.keys()) - self._options.extra_body.keys()

    def leave_out(self, name: str, body: Body) -> None:
        """From now on, do without this field as `body` has it."""
        self._refused.append((name, body.get(name)))

    def learn(self, complaint: str, request: Request, body: Body) -> str | None:
        """Adapt to an endpoint's complaint about `body`. Gives None if nothing can be done, else a note for the
        user, which is empty if the change makes no difference to them."""
        said = complaint.lower()
        if _BLIND.search(said) and images_in(request.messages) and not self.refuses_images:
            self.refuses_images = True
            return tr("This model does not take images, so they are left out.")
        if (
            _MUST_THINK.search(said)
            and (request.thinking or self._options.thinking) == "off"
            and not self._always_thinks
        ):
            self._always_thinks = True
            return tr("This model cannot stop thinking, so it thinks with a low effort.")
        if re.search(r"schema|function\.parameters", said) and "tools" in body and not self._plain_schemas:
            self._plain_schemas = True
            return ""
        if _CALL_ID.search(said) and self._call_ids is not quirks.SHORT_CALL_ID:
            self._call_ids = quirks.SHORT_CALL_ID
            return ""
        note = self._learn(said, body)
        return self._leave_out_what_is_named(said, body) if note is None else note

    def _leave_out_what_is_named(self, said: str, body: Body) -> str | None:
        if re.search("not support thinking|invalid (think|reasoning) value|思考", said):  # Ollama's and Zhipu's words
            said += " reasoning_effort"
        essential = {*CONVERSATION_FIELDS, *LIMIT_FIELDS, *self._options.extra_body}
        for name in sorted(body.keys() - essential, key=len, reverse=True):
            if re.search(rf"\b{name}\b", said.replace("include_usage", "stream_options"), re.ASCII):
                self.leave_out(name, body)
                if name in ("tool_choice", "include", *self.unasked(body)):
                    return ""
                return tr("The endpoint refused {name}, so it is left out.", name=name)
        return None

    @abstractmethod
    def _conversation(self, messages: list[Message], tools: list[Body]) -> Body:
        """Return the fields that carry the history and the tools."""

    @abstractmethod
    def _settings(self, thinking: str | None, max_tokens: int | None) -> Body:
        """Return the optional fields that are this format's own."""

    @abstractmethod
    def _learn(self, said: str, body: Body) -> str | None:
        """Adapt to the complaints that only this format meets, as `learn` does to the others."""
