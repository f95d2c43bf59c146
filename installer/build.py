"""Builds the Windows installer on Linux: `python3 installer/build.py`. It needs uv, micromamba and makensis."""

import argparse
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent
PYTHON = "3.12"
EXTRAS = "web,queue,mail,chat"
UNUSED = (
    *("Lib/test", "Lib/idlelib", "Lib/tkinter", "Lib/turtledemo", "Lib/lib2to3", "Lib/ensurepip", "Lib/**/__pycache__"),
    *("DLLs/_tkinter.pyd", "DLLs/*test*.pyd", "Lib/site-packages/bin", "Lib/site-packages/*/direct_url.json"),
    *("Lib/site-packages/pythonwin", "Lib/site-packages/*.chm"),
)
LIBRARIES = ("ffi-*.dll", "libbz2.dll", "libcrypto-*.dll", "libexpat.dll", "liblzma.dll", "libssl-*.dll", "sqlite3.dll")
SEARCH_PATH = ("Lib", "DLLs", "Lib/site-packages", "Lib/site-packages/win32", "Lib/site-packages/win32/lib")
START_UP = (
    ("-c", "import buddy.launcher.starting, buddy.launcher.server, buddy.widgets.app, buddy.model.transport.sdk"),
    ("-m", "buddy", "--demo", "--quiet", "-p", "hello"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=REPOSITORY / "dist", help="the folder for the installer (dist)")
    parser.add_argument("--quick", action="store_true", help="compress less, which is quicker and makes a larger file")
    flags = parser.parse_args()
    if missing := [name for name in ("uv", "micromamba", "makensis") if not shutil.which(name)]:
        sys.exit(f"Install {' and '.join(missing)} first. On Debian, makensis is in the package nsis.")
    with tempfile.TemporaryDirectory(prefix="buddy-installer-") as name:
        scratch = Path(name)
        program, wheel = scratch / "program", build_wheel(scratch)
        add_python(program, conda_python(scratch / "windows", "--platform", "win-64"))
        add_buddy(program, wheel)
        linux_python = conda_python(scratch / "linux") / "bin" / "python"
        install(wheel, "--python", linux_python)
        compile_start_up(program, linux_python, scratch)
        run(linux_python, HERE / "pictures.py", program / "buddy.ico", scratch / "banner.bmp")
        print(pack(program, wheel.name.split("-")[1], flags.out.resolve(), flags.quick))


def run(*command: object, **options: object) -> None:
    subprocess.run(list(map(str, command)), check=True, **options)


def build_wheel(scratch: Path) -> Path:
    """Build the wheel by way of a source archive, so that no stale file in `build/` gets into it."""
    run("uv", "build", "-q", "--out-dir", scratch, REPOSITORY)
    [wheel] = scratch.glob("*.whl")
    if "buddy/office/viewer/library/VERSION" not in zipfile.ZipFile(wheel).namelist():
        sys.exit("The build could not fetch the document viewer. Check that the npm registry can be reached.")
    return wheel


def conda_python(folder: Path, *flags: str) -> Path:
    run("micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge", *flags, f"python={PYTHON}")
    return folder


def install(wheel: Path, *flags: object) -> None:
    constraints = REPOSITORY / ".ci" / "constraints.txt"
    run("uv", "pip", "install", "-q", "--constraint", constraints, *flags, f"{wheel}[{EXTRAS}]")


def add_python(program: Path, conda: Path) -> None:
    """Copy what a program needs of conda's Python, and the `buddy` command. Windows 10 has the C runtime itself."""
    for name in ("Lib", "DLLs"):
        shutil.copytree(conda / name, program / name)
    for pattern in ("python*.exe", "python3*.dll", "vcruntime*.dll", "msvcp*.dll", "zlib.dll"):
        for file in conda.glob(pattern):
            shutil.copy(file, program)
    for pattern in LIBRARIES:
        [file] = conda.glob(f"Library/bin/{pattern}")
        shutil.copy(file, program / "DLLs")
    for record in conda.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if (licences := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(licences, program / "licences" / package["name"])
    # With this file, Python looks nowhere else: not in the current folder, nor where PYTHONPATH or the registry says.
    # It leaves out `import site`, which would load the libraries that the user has installed for another Python.
    (program / f"python{PYTHON.replace('.', '')}._pth").write_text("\n".join(SEARCH_PATH))
    [stub] = conda.glob("lib/*/site-packages/pip/_vendor/distlib/t64.exe")
    (program / "bin").mkdir()  # only this folder goes on the PATH, so that our Python hides nobody else's
    (program / "bin" / "buddy.exe").write_bytes(stub.read_bytes() + command_script())


def command_script() -> bytes:
    """Return what pip's launcher expects at its own end: the interpreter's path, and a zip for it to run."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("__main__.py", "from buddy.cli.main import main\nmain()\n")
    return b"#!<launcher_dir>\\..\\python.exe\r\n" + archive.getvalue()


def add_buddy(program: Path, wheel: Path) -> None:
    packages = program / "Lib" / "site-packages"
    install(wheel, "--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON, "--target", packages)
    (program / "Scripts").mkdir()
    (packages / "bin" / "monty.exe").rename(program / "Scripts" / "monty.exe")  # where the `script` tool looks
    for library in list(packages.glob("pywin32_system32/*.dll")):
        library.rename(program / library.name)
    if unread := {file.name for file in packages.glob("*.pth")} - {"pywin32.pth"}:
        sys.exit(f"The installed Python reads no .pth file. Do in this script what {', '.join(unread)} would do.")
    shutil.copy(HERE / "steps.py", program)
    for pattern in UNUSED:
        for path in list(program.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def compile_start_up(program: Path, python: Path, scratch: Path) -> None:
    """Compile the modules that Buddy imports as it starts on Linux. Bytecode is the same on every system."""
    traces, library = scratch / "traces", python.parents[1] / "lib" / f"python{PYTHON}"
    user = tempfile.mkdtemp(dir=scratch)
    environment = {"PATH": os.defpath, "HOME": user, "TMPDIR": user}
    for arguments in START_UP:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        run(python, "-X", f"pycache_prefix={traces}", *arguments, cwd=user, env=environment, **quiet)
    traced = traces / library.relative_to("/")
    modules = (re.sub(r"\.cpython-\d+\.pyc$", ".py", str(path.relative_to(traced))) for path in traced.rglob("*.pyc"))
    files = "\n".join(f"Lib/{module}" for module in modules if (program / "Lib" / module).exists())
    # Unchecked, since file times need not survive an installation, and an upgrade replaces the whole folder.
    compile_all = ("-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "-i", "-")
    run(python, *compile_all, input=files, text=True, cwd=program)


def pack(program: Path, version: str, folder: Path, quick: bool) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    installer = folder / f"Buddy-{version}-windows-x64.exe"
    size = sum(path.stat().st_size for path in program.rglob("*")) // 1024
    values = {"VERSION": version, "SOURCE": program, "OUT": installer, "KILOBYTES": size}
    values["COMPRESSOR"] = "zlib" if quick else "lzma"
    defined = (f"-D{name}={value}" for name, value in values.items())
    run("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defined, HERE / "buddy.nsi")
    return installer


if __name__ == "__main__":
    main()
