"""The `ask_user` plugin: the model puts a question with a few answers, which waits in the log as an approval does."""

from buddy.events.calls import QUESTION_SUFFIX
from buddy.plugins.context import PluginContext
from buddy.toolkit.gate import APPROVER
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

inject = [APPROVER]

_MOST_ANSWERS = 8  # each has a digit, and so does answering in other words
_USE_JUDGEMENT = "Take the safest choice and say which, or stop and say what you need to know."


class AskUser(Arguments):
    question: str
    answers: list[str]


def apply(ctx: PluginContext, config: None) -> None:
    async def run(call: Call, arguments: AskUser) -> str:
        session, key = call.session, call.id + QUESTION_SUFFIX
        if not (session.attended or session.options.queued or session.progress_of(key).asked):
            return f"Nobody is there to answer. {_USE_JUDGEMENT}"
        decided = await ctx.get(APPROVER).ask(
            session, key, arguments.question.strip(), in_words=True, choices=_answers(arguments)
        )
        if decided.decision == "approved" and decided.reason:
            return f"The user answered: {decided.reason}"
        return f"The user gave no answer. {decided.reason or _USE_JUDGEMENT}"

    description = "Ask the user to choose, if you cannot go on without."
    ctx.tool(Tool("ask_user", description, AskUser, run, "read", _preview, timeout=None))


async def _preview(call: Call, arguments: AskUser) -> Preview:
    if not (arguments.question.strip() and 2 <= len(_answers(arguments)) <= _MOST_ANSWERS):
        raise ToolError(f"Give a question and 2 to {_MOST_ANSWERS} different short answers.", "bad_arguments")
    return Preview(arguments.question)


def _answers(arguments: AskUser) -> list[str]:
    return list(dict.fromkeys(" ".join(answer.split()) for answer in arguments.answers if answer.strip()))
