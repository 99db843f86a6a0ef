# SPDX-License-Identifier: GPL-2.0
"""gdb's view of a program at seeded random points before its crash.

gdb sources this, and then calls live() on the program or replayed() on its trace.
A point is known by how many instructions came after it.
"""
import json
import random

import gdb

REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()


def is_own(frame):
    return not gdb.solib_name(frame.pc())


def add_value(view, name, read, depth):
    """Add a number, or each member of the structure that a pointer leads to."""
    try:
        value = read()
        kind = value.type.strip_typedefs()
        if value.is_optimized_out or kind.code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
            return
        # malloc()'s key and the stack's canary are others in each run.
        if -2**48 < int(value) < 2**48 or int(value) >= 2**64 - 2**48:
            view[name] = int(value)
        target = kind.target().strip_typedefs() if kind.code == gdb.TYPE_CODE_PTR else None
        if depth and target is not None and target.code == gdb.TYPE_CODE_STRUCT:
            for member in target.keys():
                add_value(view, f"{name}->{member}", lambda: value[member], 0)
    except gdb.error:
        pass


def look():
    frame, frames, values = gdb.newest_frame(), [], {}
    # In the C library a register may hold a secret, which is another in each run.
    for name in REGISTERS if is_own(frame) else ["rsp"]:
        add_value(values, name, lambda: frame.read_register(name), 0)
    while frame:
        frames.append([frame.pc(), frame.name(), frame.find_sal().line])
        block = frame.block() if is_own(frame) and frame.find_sal().symtab else None
        while block and not block.is_static:
            for symbol in block:
                if symbol.is_argument or symbol.is_variable:
                    name = f"{len(frames)}:{symbol.name}"
                    add_value(values, name, lambda: symbol.value(frame), 1)
            block = None if block.function else block.superblock
        frame = frame.older()
    return {"frames": frames, "values": values}


def pc():
    return int(gdb.parse_and_eval("$pc"))


def live(path, every):
    """Step from SIGURG to the fatal signal, and write the view at about one step in `every`."""
    chance, views, count, signals = random.Random(1), {}, 0, []
    gdb.execute("handle SIGURG stop nopass", to_string=True)
    gdb.execute("run", to_string=True)
    gdb.events.stop.connect(
        lambda event: signals.append(event) if isinstance(event, gdb.SignalEvent) else None)
    while not signals:
        before = pc()
        if chance.randrange(every) == 0:
            views[count] = look()
        # gdb stays in place for each round of a REP, and to enter an inlined function.
        while pc() == before and not signals:
            gdb.execute("stepi", to_string=True)
        count += not signals
    with open(path, "w", encoding="utf-8") as file:
        json.dump({count - at: view for at, view in views.items() if at < count}, file)


def physical(frames):
    """gdb hides the inlined functions that begin at a pc, or not, by how it came there."""
    return [frame for frame in frames if frame[0] != frames[0][0]] + [frames[0][0]]


def replayed(path):
    """Go back to each point, and print how the view there compares."""
    with open(path, encoding="utf-8") as file:
        truths = sorted((int(back), view) for back, view in json.load(file).items())
    done = same_frames = served = asked = 0
    for back, truth in truths:
        for done in range(done + 1, back + 1):
            before = pc()
            while pc() == before:
                gdb.execute("reverse-stepi", to_string=True)
        view = look()
        if physical(view["frames"]) == physical(truth["frames"]):
            same_frames += 1
        else:
            print("frames differ:", back, view["frames"], truth["frames"])
        if view["frames"] != truth["frames"]:
            continue
        asked += len(truth["values"])
        for name, value in view["values"].items():
            served += 1
            if truth["values"].get(name) != value:
                print("wrong:", back, name, value, truth["values"].get(name))
    print(f"points {len(truths)} same {same_frames} asked {asked} served {served}")
