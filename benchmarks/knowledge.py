"""How long `search_knowledge` takes on 10,000 documents, in real turns. Run: python -m benchmarks.knowledge

The times are the tool's own, from its results. Each turn starts a check of every file's size and date, which competes
with the search if the model asks at once. So it is measured both ways."""

import asyncio
import itertools
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from buddy.config.home import Home
from buddy.config.workspace_config import Composition
from buddy.events.calls import ToolResult
from buddy.model.base import MODELS, ModelCall, Reply
from buddy.model.scripted import ScriptedModel
from buddy.safety.trust import locate
from buddy.service.sessions import SessionService

DOCUMENTS, QUERIES, TARGET_MS, MODEL_SECONDS = 10_000, 40, 100, 0.5


class Language:
    """Made-up words whose frequencies fall off as real ones do, so that questions hold common and rare ones."""

    def __init__(self, chance: random.Random, letters: str, length: int, space: str, question: str) -> None:
        self._chance, self._space, self._question = chance, space, question
        self._words = ["".join(chance.choices(letters, k=length)) for _ in range(20_000)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, 20_001)))

    def words(self, count: int) -> list[str]:
        return self._chance.choices(self._words, cum_weights=self._weights, k=count)

    def document(self) -> tuple[str, str]:
        """A text of three sections, and a question that it answers."""
        sections = [self.words(80) for _ in range(3)]
        body = "".join(f"## {words[0]}\n\n{self._space.join(words)}.\n\n" for words in sections)
        return f"# {self._space.join(self.words(3))}\n\n{body}", self._question % self._space.join(sections[1][10:16])


def write_library(folder: Path) -> list[tuple[str, str]]:
    chance = random.Random(1)
    english = Language(chance, "abcdefghijklmnopqrstuvwxyz", 6, " ", "How do I %s?")
    chinese = Language(chance, "".join(map(chr, range(0x4E00, 0x4E00 + 3000))), 2, "", "请问怎么%s？")
    questions = []
    for number in range(DOCUMENTS):
        text, question = (english, chinese)[number % 2].document()
        path = folder / "handbook" / str(number // 100) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        questions.append((question, path.relative_to(folder).as_posix()))
    return chance.sample(questions, QUERIES)


async def ask(service: SessionService, question: str, thinking: float) -> ToolResult:
    async def search(*_: object) -> Reply:
        await asyncio.sleep(thinking)
        return Reply(calls=[ModelCall("search_knowledge", json.dumps({"query": question}))])

    session = service._sessions.get(await service.new())  # to script the model
    model = session.get(MODELS)
    assert isinstance(model, ScriptedModel)
    model.queue[:] = [search, Reply("Done.")]
    await session.send(question)
    await session.wait()
    [result] = await session.store.history(session.id, types=[ToolResult.type])
    assert isinstance(result, ToolResult)
    return result


async def measure(service: SessionService, questions: list[tuple[str, str]], thinking: float) -> float:
    results = [await ask(service, question, thinking) for question, _ in questions]
    times = sorted(result.duration_ms for result in results)
    found = sum(source in result.details["documents"] for result, (_, source) in zip(results, questions, strict=True))
    slow = times[round(len(times) * 0.95) - 1]
    print(
        f"model takes {thinking:g} s: median {statistics.median(times):.0f} ms, 95th percentile {slow} ms, "
        f"slowest {times[-1]} ms; the source was among the hits {found} times of {len(times)}"
    )
    return slow


async def main(root: Path) -> int:
    questions = write_library(root / "work")
    settings = {"model": {"plugin": "scripted"}, "knowledge": {"paths": ["handbook"]}}
    async with SessionService(
        locate(root / "work", Home.at(root / "home"), Composition(overrides=settings))
    ) as service:
        print(f"first search, indexing {DOCUMENTS:,} documents: {(await ask(service, 'first', 0)).duration_ms} ms")
        slow = max([await measure(service, questions, thinking) for thinking in (MODEL_SECONDS, 0)])
    return int(slow >= TARGET_MS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(main(Path(folder).resolve())))
