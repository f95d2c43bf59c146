"""A model plugin that does what the latest message says. Name this file as the `model` row's plugin.

`call TOOL {json}` makes that call and then repeats its result, `hang` never answers, and `context` lists all that the
model was sent. Any other message is repeated with its number in the conversation. Each request costs one dollar."""

import asyncio

from buddy.contracts import Model, ModelCall, Models, Reply

provides = ["model"]


class Puppet(Model, Models):
    name = origin = "puppet"

    def choose(self, name=None):
        return self

    async def context_window(self):
        return 1_000_000

    async def price(self, usage):
        return 1, "USD"

    async def reply(self, request, progress):
        messages = [one for one in request.messages if not str(one["content"]).startswith("<reminder")]
        text = str(messages[-1]["content"]).partition("<reminder")[0].strip()
        reply = Reply(f"#{sum(one['role'] == 'assistant' for one in messages) + 1} {text}")
        if messages[-1]["role"] == "tool":
            reply = Reply(f"result: {text}")
        elif text.startswith("call "):
            reply = Reply("", calls=[ModelCall(*text.split(" ", 2)[1:])])
        elif text == "context":
            reply = Reply(f"context: {request}")
        elif text == "hang":
            await asyncio.Future()
        return reply


def apply(ctx, config):
    ctx.provide("model", Puppet())
