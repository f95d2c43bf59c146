"""Requests in the Responses format. Each carries the whole history, and asks the server to store nothing."""

import re
from collections.abc import Iterator

from buddy.common.coerce import mapping, mappings
from buddy.model import quirks
from buddy.model.dialect import Body, Dialect
from buddy.model.messages import RESPONSES_ECHO, Message, parts_of
from buddy.model.options import EndpointOptions
from buddy.model.providers import Provider
from buddy.model.responses.assembly import ResponsesAssembly

_EFFORTS = {"on": "medium", "off": "none"}


class ResponsesDialect(Dialect):
    path = "/responses"
    assembly = ResponsesAssembly

    def __init__(self, provider: Provider, options: EndpointOptions, model: str) -> None:
        super().__init__(provider, options, model)
        self._call_ids = quirks.PLAIN_CALL_ID
        self._summarises = self._takes_reasoning = True

    def _conversation(self, messages: list[Message], tools: list[Body]) -> Body:
        # Here a function is strict unless told otherwise, which would make every optional argument required.
        functions = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
        items = [item for message in messages for item in self._items(message)]
        return {"input": items, "tools": functions or None, "store": False}

    def _settings(self, thinking: str | None, max_tokens: int | None) -> Body:
        reasoning = {"effort": _EFFORTS.get(thinking, thinking)} if thinking else {}
        if self._summarises and thinking != "off":
            reasoning["summary"] = "auto"
        return {
            "max_output_tokens": max_tokens,
            "reasoning": reasoning or None,
            "include": ["reasoning.encrypted_content"],
        }

    def _learn(self, said: str, body: Body) -> str | None:
        if re.search(r"reasoning.summar", said) and self._summarises:  # only a verified organisation gets them
            self._summarises = False
            return ""
        if re.search(r"encrypted.content is not supported", said) and "include" in body:
            self.leave_out("include", body)
            return ""
        if re.search(r"encrypted.content|\brs_\w+", said) and self._takes_reasoning:  # another account's, or too old
            self._takes_reasoning = False
            return ""
        return None

    def _items(self, message: Message) -> Iterator[Body]:
        if message["role"] == "tool":
            yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": _content(message)}
            return
        echo = mapping(message.get(RESPONSES_ECHO))
        if self._takes_reasoning:
            yield from mappings(echo.get("reasoning"))
        if message.get("content"):
            phase = {"phase": echo["phase"]} if echo.get("phase") else {}
            yield {"role": message["role"], "content": _content(message), **phase}
        for call in message.get("tool_calls", []):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _content(message: Message) -> str | list[Body]:
    if isinstance(message["content"], str):
        return message["content"]
    return [
        {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
        if "image_url" in part
        else {"type": "input_text", "text": part["text"]}
        for part in parts_of(message)
    ]
