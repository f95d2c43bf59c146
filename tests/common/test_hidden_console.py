import subprocess
import sys

import psutil

from tests.support.rig import until

RUN = [sys.executable, "-c", "from buddy.common.hidden_console import run_buddy; run_buddy()"]


def test_the_status_is_buddys(program):
    assert subprocess.run([*RUN, "--no-such-flag"], env=program.env).returncode == 2


async def test_ending_the_task_ends_buddy(program):
    with subprocess.Popen([*RUN, "worker"], cwd=program.work, env=program.env) as task:
        await until(lambda: any(program.home.glob("workers/*")))
        children = psutil.Process(task.pid).children()
        task.kill()
    await until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in children))
