# SPDX-License-Identifier: GPL-2.0
"""pt-backtrace and pt-calls, for a gdb that has a core open.  ptconvert does the decoding."""

import json
import os
import re
import shutil
import subprocess
import sys
from typing import Any, Callable

import gdb

WHOLE, PARTIAL = 0, 3


def with_paths(get: Callable[[], object], encoding: str = sys.getfilesystemencoding()) -> str:
    """Get text with paths in it from gdb, which fails to decode a path of arbitrary bytes."""
    try:
        return os.fsdecode(str(get() or "").encode(encoding, "surrogateescape"))
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def core_path() -> str:
    target = with_paths(lambda: gdb.execute("info target", to_string=True), "utf-8")
    match = re.search(r"^Local core dump file:\s+`(.*?)',\s+file type", target,
                      re.MULTILINE | re.DOTALL)
    if not match:
        raise gdb.GdbError('No core is open.  Use "core-file", or "coredumpctl debug".')
    return os.path.abspath(match.group(1))


def code_options() -> list[str]:
    """Have ptconvert look for code and debug files where gdb found them."""
    sysroot = with_paths(lambda: gdb.parameter("sysroot"))
    options = ["--sysroot", sysroot] if os.path.isdir(sysroot) else []
    for objfile in gdb.objfiles():
        path = with_paths(lambda: objfile.filename)
        if os.path.isfile(path):
            options += ["--elf", path]
    return options


def ptconvert(command: str, *options: str) -> str:
    """Run a command of ptconvert's on the selected thread, and return its output."""
    core = core_path()
    program = shutil.which("ptconvert") or "@PREFIX@/bin/ptconvert"
    tid = str(gdb.selected_thread().ptid[1])
    try:
        run = subprocess.run(
            [program, command, core, "--tid", tid, *options, *code_options()],
            capture_output=True, encoding="utf-8", errors="backslashreplace", check=False)
    except OSError as error:
        raise gdb.GdbError(f"Cannot run ptconvert: {error.strerror}.  Put it on the PATH.")
    if run.returncode not in (WHOLE, PARTIAL):
        raise gdb.GdbError(run.stderr.strip() or f"ptconvert ended with status {run.returncode}.")
    gdb.write(run.stderr, gdb.STDERR)
    return run.stdout


def parse_count(argument: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", argument):
        raise gdb.GdbError(f'Give a number above 0, not "{argument}".')
    return int(argument)


def describe(frame: dict[str, Any]) -> str:
    text = f"{int(frame['address'], 16):#018x} in {frame.get('function', '??')} ()"
    if "file" in frame:
        text += f" at {frame['file']}:{frame['line']}"
    elif "binary" in frame:
        text += f" from {frame['binary']}"
    if frame.get("inlined"):
        text += " [inlined]"
    if "left_by" in frame:
        text += f" [left by {frame['left_by']}]"
    if "repeats" in frame:
        text += f" [{frame['repeats']} deep]"
    if frame["from"] != "trace":
        text += f" [{frame['from']}]"
    if "omitted_after" in frame:
        text += f"\n({frame['omitted_after']} frames are left out.)"
    return text


class Backtrace(gdb.Command):
    """Print the selected thread's backtrace, rebuilt from the Intel PT in the core.
Usage: pt-backtrace [COUNT]
It follows calls and returns, so a smashed stack does not matter.
With COUNT, print only the innermost COUNT frames."""

    def __init__(self) -> None:
        super().__init__("pt-backtrace", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        count = parse_count(argument) if argument else None
        report = json.loads(ptconvert("report", "--json"))
        stream = report["streams"][0]
        frames = stream["backtrace"]
        for level, frame in enumerate(frames[:count]):
            gdb.write(f"#{level:<2} {describe(frame)}\n")
        if count and count < len(frames):
            gdb.write("(More frames follow.)\n")
        elif stream["older_frames_unknown"]:
            gdb.write("(Older frames are unknown.)\n")
        for finding in report["findings"]:
            gdb.write(f"{finding['kind']}: {finding['message']}\n")


class Calls(gdb.Command):
    """List the selected thread's last calls, from the Intel PT in the core.
Usage: pt-calls [COUNT | all]
The default is 20."""

    def __init__(self) -> None:
        super().__init__("pt-calls", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        limit = "--all" if argument == "all" else f"--last={parse_count(argument or '20')}"
        gdb.write(ptconvert("calls", limit))


Backtrace()
Calls()
