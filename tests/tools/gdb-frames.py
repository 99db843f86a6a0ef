# SPDX-License-Identifier: GPL-2.0
"""For gdb -x: compare each thread's callers with those in the JSON report that $REPORT names.

Functions that were inlined or left by a tail call have no frame on the stack, and are left out of
both.  Where gdb comes to an address that is in no file, it has lost its way or met generated code,
and only the frames before that are compared.
"""
import json
import os

import gdb

ANY = None

# "mov %rbx, %rsp", to which makecontext() has a coroutine return.  That code called nothing.
CONTEXT_END = "4889dc"

# gdb gives no reason for stopping at the program's entry point.
ENDS = (gdb.FRAME_UNWIND_OUTERMOST, gdb.FRAME_UNWIND_NO_REASON)


def our_callers(stream):
    """The addresses, with each recursion unfolded."""
    frames = [frame for frame in stream["backtrace"] if not frame.get("inlined")]
    callers = []
    while frames:
        length = frames[0].get("cycle", 1)
        addresses = [int(frame["address"], 16) for frame in frames[:length]
                     if frame.get("left_by") != "tail-call"]
        rounds = frames[0].get("repeats", 1)
        # A recursion that starts at the fault has the address of that, and not of its returns.
        later = addresses if callers else [ANY] + addresses[1:]
        callers += addresses + later * (rounds - 1)
        frames = frames[length:]
    return callers


def is_in_code(address):
    return any(low <= address < high for low, high in TEXT)


def is_go_sigreturn(address):
    return gdb.execute(f"info symbol {address}", to_string=True).startswith("runtime.sigreturn")


def gdb_callers():
    """The addresses, and whether gdb reached the outermost frame."""
    callers = []
    frame = gdb.newest_frame()
    while True:
        if frame.type() == gdb.NORMAL_FRAME:
            if callers and not is_in_code(frame.pc()):
                return callers, False
            if callers and gdb.selected_inferior().read_memory(frame.pc(), 3).hex() == CONTEXT_END:
                return callers, True
            # gdb takes the return of Go's signal handlers for an ordinary caller.
            if is_go_sigreturn(frame.pc()):
                return callers, False
            callers.append(frame.pc())
            # Go's mcall() has switched stacks, so the word that gdb would take next is stale.
            if frame.name() == "runtime.mcall":
                return callers, False
        try:
            older = frame.older()
        except gdb.error:
            return callers, False
        if not older:
            return callers, frame.unwind_stop_reason() in ENDS
        frame = older


def main():
    with open(os.environ["REPORT"], encoding="utf-8") as file:
        streams = {stream["tid"]: stream for stream in json.load(file)["streams"]
                   if not stream["exited"]}
    total = lost = 0
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        theirs, is_whole = gdb_callers()
        ours = our_callers(streams[thread.ptid[1]])
        if (len(ours) < len(theirs) or (is_whole and len(ours) > len(theirs))
                or any(one not in (other, ANY) for one, other in zip(ours, theirs))):
            print(f"thread {thread.ptid[1]} differs")
            print("ours: ", *(hex(address or 0) for address in ours[:40]))
            print("gdb's:", *(hex(address) for address in theirs[:40]))
            return
        total += len(theirs)
        lost += not is_whole
    print(total, "frames agree, and gdb lost its way in", lost, "threads")


gdb.execute("set backtrace past-main on")
TEXT = [(int(words[0], 16), int(words[2], 16))
        for words in map(str.split, gdb.execute("info files", to_string=True).splitlines())
        if words[3:5] == ["is", ".text"]]
main()
