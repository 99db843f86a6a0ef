# SPDX-License-Identifier: GPL-2.0
"""Run back through a vmcore in gdb, and compare each probed call's registers with its kprobe's.

The file "probed" has those functions' lines of kallsyms.  In trace-cmd's report, in "listing",
a kprobe's event follows PT's entry to the same function.
"""
import collections
import re

import gdb

ENTRY = re.compile(r"\[(\d+)\].* funcgraph_entry:.*\| +(\w+)\(\)")
EVENT = re.compile(r"\[(\d+)\].* at_(\w+): +\(.*?\) (.*)")


def recorded_calls(names):
    """For each CPU and function, the registers of its calls in order.  A missed one has none."""
    calls = collections.defaultdict(list)
    panicked = None
    for line in open("listing"):
        entry, event = ENTRY.search(line), EVENT.search(line)
        cpu = int((entry or event)[1]) if entry or event else None
        if cpu == panicked:
            continue
        if entry and entry[2] == "panic":
            panicked = cpu
        elif entry and entry[2] in names:
            calls[cpu, entry[2]].append({})
        elif event and calls[cpu, event[2]]:
            calls[cpu, event[2]][-1].update(pair.split("=") for pair in event[3].split())
    return calls


def hits(functions):
    """Stop at each call, from the newest, and yield its CPU and function."""
    for address in functions:
        gdb.Breakpoint(f"*{address}", internal=True)
    position = None
    while True:
        gdb.execute("reverse-continue", to_string=True)
        position, before = gdb.execute("monitor position", to_string=True), position
        address = int(gdb.parse_and_eval("$pc")) % 2**64
        if position == before:
            return
        if address in functions:
            yield int(gdb.selected_thread().name.split()[1]), functions[address]


def served(name):
    try:
        return int(gdb.parse_and_eval("$" + (name if name[0] == "r" else "r" + name))) % 2**64
    except gdb.error:
        return None


def main():
    functions = {int(line.split()[0], 16): line.split()[2] for line in open("probed")}
    calls = recorded_calls(set(functions.values()))
    total = collections.Counter()
    for cpu, function in hits(functions):
        truth = calls[cpu, function].pop()
        total["calls"] += bool(truth)
        for name, text in truth.items():
            value = served(name)
            total["served"] += value is not None
            total["stacks"] += value is not None and name == "sp"
            if value not in (None, int(text, 16)):
                total["wrong"] += 1
                print(f"wrong {name} at {function} on CPU {cpu}: {value:#x} for {text},",
                      gdb.execute("monitor position", to_string=True).strip())
    print("calls {calls} stacks {stacks} served {served} wrong {wrong}".format_map(total))


main()
