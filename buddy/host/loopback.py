"""A network with nothing in it but its own 127.0.0.1, which several confined processes can join."""

import os
import subprocess


class Loopback:
    """Held open by descriptors, so no process has to keep it alive. Making one blocks, and may raise OSError."""

    def __init__(self, bubblewrap: str) -> None:
        self._descriptors: dict[str, int] = {}
        maker = [bubblewrap, "--ro-bind", "/", "/", "--unshare-net", "/bin/sh", "-c", "echo $$; read _"]
        pipe = subprocess.PIPE
        with subprocess.Popen(maker, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env={}) as process:
            assert process.stdout
            if not (pid := process.stdout.readline().decode().strip()):
                raise OSError("Bubblewrap could not make a private network.")
            for kind in ("user", "net"):
                # Root gets no user namespace, and one cannot enter one's own.
                if kind == "net" or not os.path.samefile(f"/proc/{pid}/ns/user", "/proc/self/ns/user"):
                    self._descriptors[kind] = os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)

    def entered_with(self, nsenter: str) -> list[str]:
        """Return what to put before a command line so that it runs in this network."""
        spaces = (f"--{kind}=/proc/{os.getpid()}/fd/{number}" for kind, number in self._descriptors.items())
        return [nsenter, "--preserve-credentials", *spaces, "--"]

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.popitem()[1])
