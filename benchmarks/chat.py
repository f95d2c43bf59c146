"""People write to a worker through a stand-in for a chat service, while the worker is killed three times.

Exits 1 if a message is not answered, is answered twice or out of order, or reaches the model's history twice.

Run: python -m benchmarks.chat [--people N] [--messages N] [--service feishu|dingtalk]"""

import argparse
import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support import puppet
from tests.support.chat_services import DingTalk, Feishu
from tests.support.program import Program

SERVICES = {"feishu": Feishu, "dingtalk": DingTalk}
KILLS_AT = (0.2, 0.5, 0.8)
AHEAD = 5
"""How many of a person's messages may be unanswered, so that messages still arrive at each kill."""
STALLED_SECONDS, QUIET_SECONDS = 120, 5


async def write(app, person, count):
    for number in range(1, count + 1):
        while len(answers(app, person)) < number - AHEAD:
            await asyncio.sleep(0.1)
        message = await app.send(person, f"{person} {number}")
        if number % 10 == 0:
            await app.send(person, f"{person} {number}", again=message)


def answers(app, person):
    return [text for text in app.texts(person) if text.startswith("#")]


async def measure(program, app, people, count):
    listed = {f"{app.name}:{person}": {"folder": str(program.root / "people" / person)} for person in people}
    chat = {app.name: app.settings, "people": listed, "messages_per_minute": 10 * count}
    program.configure(model={"plugin": puppet.__file__}, chat=chat, budget={"person": 10 * count})

    def start():
        return program.start("worker", "--quiet", stdout=subprocess.DEVNULL, stderr=None)

    worker, kills, total, cpu = start(), list(KILLS_AT), len(people) * count, 0.0
    writers = [asyncio.create_task(write(app, person, count)) for person in people]
    began = moved = time.monotonic()
    done = 0
    while done < total and time.monotonic() < moved + STALLED_SECONDS:
        await asyncio.sleep(0.1)
        if (now := sum(len(set(answers(app, person))) for person in people)) > done:
            done, moved = now, time.monotonic()
        if kills and done >= kills[0] * total:
            del kills[0]
            cpu += sum(psutil.Process(worker.pid).cpu_times()[:2])
            worker.kill()
            worker = start()
    await asyncio.sleep(QUIET_SECONDS)
    for writer in writers:
        writer.cancel()
    last = psutil.Process(worker.pid)
    cpu += sum(last.cpu_times()[:2])

    # An answer starts with its place in the conversation, which a turn that ran twice would shift.
    wanted = {person: [f"#{number} {person} {number}" for number in range(1, count + 1)] for person in people}
    got = Counter(text for person in people for text in answers(app, person))
    lost, twice = sum(text not in got for texts in wanted.values() for text in texts), got.total() - len(got)
    print(f"{app.name}: {total} messages from {len(people)} people, {len(KILLS_AT) - len(kills)} kills")
    print(f"lost {lost}, answered twice {twice}, {moved - began:.0f} s, {1000 * cpu / total:.0f} ms of CPU a message,")
    print(f"{last.memory_info().rss / 2**20:.0f} MiB, load {os.getloadavg()[0]:.1f}")
    return all(answers(app, person) == wanted[person] for person in people)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--messages", type=int, default=50)
    parser.add_argument("--service", choices=SERVICES, default="feishu")
    flags = parser.parse_args()
    people = [f"person{number}" for number in range(flags.people)]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Program(Path(folder).resolve())) as program:
        async with SERVICES[flags.service]() as app:
            return int(not await measure(program, app, people, flags.messages))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
