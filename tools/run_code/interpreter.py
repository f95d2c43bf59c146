"""Runs snippets in one namespace. Sent as source to the host: Python 3.7, standard library only.

Each line of input is JSON: a snippet with the mark to print after it, or null to interrupt the one that runs.
The first snippet is not run: its answer names the document libraries that are installed."""

from __future__ import annotations

import _thread
import ast
import contextlib
import importlib.util
import json
import linecache
import os
import queue
import signal
import site
import sys
import threading
import traceback
import types
from typing import IO, Any

LIBRARIES = "openpyxl xlsxwriter xlrd pandas docx pptx pypdf pypdfium2 pdfplumber fitz reportlab PIL matplotlib"

snippets: queue.Queue[list[str]] = queue.Queue()
running = False


def listen(requests: IO[bytes], main_thread: int) -> None:
    for line in requests:
        request = json.loads(line)
        if request:
            snippets.put(request)
        elif sys.platform == "win32":
            _thread.interrupt_main()
        else:
            signal.pthread_kill(main_thread, signal.SIGINT)
    os._exit(0)


def interrupt(*_: object) -> None:
    if running:
        raise KeyboardInterrupt


def execute(code: str, name: str, namespace: dict[str, Any]) -> None:
    """Run a snippet. As in a notebook, the value of a final expression is printed."""
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    tree = ast.parse(code, name)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, name, "exec", dont_inherit=True), namespace)
    if isinstance(last, ast.Expr):
        sys.displayhook(eval(compile(ast.Expression(last.value), name, "eval", dont_inherit=True), namespace))


def report(error: BaseException, name: str) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != name:
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    sys.stderr.write("".join(line for line in lines if not line.endswith(" in interrupt\n")))


def serve() -> None:
    global running
    requests, marks = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # input() must not eat the next request
    threading.Thread(target=listen, args=(requests, threading.get_ident()), daemon=True).start()
    signal.signal(signal.SIGINT, interrupt)
    site.setquit()  # the Windows installer's Python starts without `site`, and so without exit() and quit()
    module = types.ModuleType("__main__")
    sys.modules["_interpreter"], sys.modules["__main__"] = sys.modules["__main__"], module
    installed = " ".join(filter(importlib.util.find_spec, LIBRARIES.split()))
    os.write(marks, f"\n{installed}{snippets.get()[1]}+".encode())
    sys.path.insert(0, "")
    for number in range(1, sys.maxsize):
        code, mark = snippets.get()
        name, outcome = f"<call {number}>", b"+"
        try:
            try:
                running = True
                execute(code, name, vars(module))
            finally:
                running = False
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                outcome = b"-"
                with contextlib.suppress(Exception):
                    report(error, name)
        os.write(marks, mark.encode() + outcome)


if __name__ == "__main__":
    serve()
