"""Starts a process on Windows in such a way that it either runs or does not exist.

Windows creates a process suspended, and the parent then resumes it. If the parent is killed in between, the child stays
for ever. So the child is created inside a job object, which kills it if the parent goes before it has been resumed.
`subprocess` cannot do that."""

import contextlib
import ctypes
import msvcrt
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref, c_size_t, c_void_p, sizeof
from ctypes.wintypes import DWORD, HANDLE, WORD

from buddy.common import system

assert sys.platform == "win32"

_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_HANDLE_LIST, _JOB_LIST = 0x20002, 0x2000D
_UNICODE_ENVIRONMENT, _EXTENDED_STARTUP_INFO = 0x400, 0x80000
_FOR_EVER = DWORD(0xFFFFFFFF)

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with names for only the fields that are set."""

    _fields_ = (
        ("_times", ctypes.c_int64 * 2),
        ("flags", DWORD),
        ("_working_set", c_size_t * 2),
        ("_processes", DWORD),
        ("_affinity", c_size_t),
        ("_priority", DWORD * 2),
        ("_counters", ctypes.c_uint64 * 6),
        ("_memory", c_size_t * 4),
    )


class _StartupInfo(ctypes.Structure):
    """STARTUPINFOEXW, likewise."""

    _fields_ = (
        ("size", DWORD),
        ("_names", c_void_p * 3),
        ("_window", DWORD * 7),
        ("flags", DWORD),
        ("_show", WORD * 2),
        ("_reserved", c_void_p),
        ("streams", HANDLE * 3),
        ("attributes", c_void_p),
    )


class _ProcessInformation(ctypes.Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("_ids", DWORD * 2))


class PipedProcess:
    """A hidden process that reads a pipe, and whose output is discarded. It has that much of `Popen`'s interface."""

    def __init__(self, command: Sequence[str], *, cwd: str, env: Mapping[str, str]) -> None:
        reading, writing = os.pipe()
        self.stdin = os.fdopen(writing, "wb", buffering=0)
        with open(reading, "rb") as pipe, open(os.devnull, "wb") as nowhere, _guarding_job() as job:
            for file in (pipe, nowhere):
                os.set_inheritable(file.fileno(), True)
            source, sink = (msvcrt.get_osfhandle(file.fileno()) for file in (pipe, nowhere))
            self._handle = _create_process(command, cwd, env, source, sink, job)

    def poll(self) -> int | None:
        if _kernel.WaitForSingleObject(self._handle, 0):
            return None
        _check(_kernel.GetExitCodeProcess(self._handle, byref(status := DWORD())))
        return status.value

    def communicate(self) -> None:
        """Close the pipe, and wait for the process to exit. Nothing may be called after this."""
        self.stdin.close()
        _kernel.WaitForSingleObject(self._handle, _FOR_EVER)
        _kernel.CloseHandle(self._handle)


@contextlib.contextmanager
def _guarding_job() -> Iterator[int]:
    """Yield a job whose processes are killed unless this process reaches the end of the block."""
    job = _check(_kernel.CreateJobObjectW(None, None))

    def limit(flags: int) -> None:
        limits = _Limits(flags=flags)
        _check(_kernel.SetInformationJobObject(HANDLE(job), _EXTENDED_LIMITS, byref(limits), sizeof(limits)))

    try:
        limit(_KILL_ON_JOB_CLOSE)
        yield job
        limit(0)
    finally:
        _kernel.CloseHandle(HANDLE(job))


@contextlib.contextmanager
def _attribute_list(handles: Mapping[int, Sequence[int]]) -> Iterator[int]:
    """Yield the address of a list of a new process's attributes, each of which is some handles."""
    values = {attribute: (HANDLE * len(listed))(*listed) for attribute, listed in handles.items()}
    _kernel.InitializeProcThreadAttributeList(None, len(values), 0, byref(needed := c_size_t()))
    attributes = ctypes.create_string_buffer(needed.value)
    _check(_kernel.InitializeProcThreadAttributeList(attributes, len(values), 0, byref(needed)))
    try:
        for attribute, value in values.items():
            size = c_size_t(sizeof(value))
            _check(_kernel.UpdateProcThreadAttribute(attributes, 0, c_size_t(attribute), value, size, None, None))
        yield ctypes.addressof(attributes)
    finally:
        _kernel.DeleteProcThreadAttributeList(attributes)


def _create_process(
    command: Sequence[str], cwd: str, env: Mapping[str, str], source: int, sink: int, job: int
) -> HANDLE:
    line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
    variables = ctypes.create_unicode_buffer("".join(f"{name}={env[name]}\0" for name in sorted(env)) + "\0")
    flags = system.DETACHED["creationflags"] | _UNICODE_ENVIRONMENT | _EXTENDED_STARTUP_INFO
    made = _ProcessInformation()
    with _attribute_list({_HANDLE_LIST: [source, sink], _JOB_LIST: [job]}) as attributes:
        startup = _StartupInfo(size=sizeof(_StartupInfo), streams=(source, sink, sink), attributes=attributes)
        startup.flags = subprocess.STARTF_USESTDHANDLES
        _check(_kernel.CreateProcessW(None, line, None, None, True, flags, variables, cwd, byref(startup), byref(made)))
    _kernel.CloseHandle(HANDLE(made.thread))
    return HANDLE(made.process)


def _check(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
