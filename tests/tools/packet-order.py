#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Judge or describe a listing of PT packets, in ptdump's form, on standard input.

  rules     fail unless the packets come in an order that processors use
  describe  say how the unit orders a PSB+, and when it sends MTCs
  spans     print the branch packets of the two most common spans of tracing
"""
import collections
import sys

TIMING = {"mtc", "cyc", "tsc", "tma", "cbr"}
IN_PSB_PLUS = TIMING | {"mode.tsx", "mode.exec", "fup", "pip", "vmcs", "mnt"}
BRANCHES = {"tnt.8", "tnt.64", "tip"}

Packet = collections.namedtuple("Packet", "offset name payload")


def read_packets():
    rows = (line.split() for line in sys.stdin)
    return [Packet(int(row[0], 16), row[1], row[2] if len(row) > 2 else "")
            for row in rows if len(row) > 1 and row[1] != "pad"]


def stretches(packets, first, last):
    """Each run from a packet called first to the next that is called last."""
    run = None
    for packet in packets:
        if packet.name == first:
            run = []
        if run is not None:
            run.append(packet)
        if run and packet.name == last:
            yield run
            run = None


def psb_plus_faults(packets):
    for run in stretches(packets, "psb", "psbend"):
        names = [packet.name for packet in run[1:-1]]
        if "ovf" in names:
            continue
        if not set(names) <= IN_PSB_PLUS or names.count("cbr") != 1:
            yield run[0], "a PSB+ holds " + " ".join(names)
        if ("fup" in names) != ("mode.exec" in names):
            yield run[0], "a PSB+ has only one of FUP and MODE.Exec"
        if {"fup", "tsc"} <= set(names) and names.index("tsc") < names.index("fup"):
            yield run[0], "a PSB+ has its TSC before its FUP"
        if "tma" in names and run[-1].offset - run[0].offset < 48:
            yield run[0], "a PSB+ is not padded"


def timing_faults(packets):
    """Between two timestamps, an MTC is left out only now and then, as under load."""
    last = None
    late = []
    for before, packet in zip(packets, packets[1:]):
        if packet.name in ("tsc", "ovf"):
            last = None
        if packet.name == "tma" and before.name != "tsc":
            yield packet, "a TMA follows no TSC"
        if packet.name == "mtc":
            if last is not None and int(packet.payload, 16) != (last + 1) % 256:
                late.append(packet)
            last = int(packet.payload, 16)
    if len(late) > sum(packet.name == "mtc" for packet in packets) / 20:
        yield late[0], f"an MTC is left out, {len(late)} times"


def flow_faults(packets):
    for run in stretches(packets, "tip.pgd", "tip.pge"):
        names = {packet.name for packet in run[1:]}
        if names & (BRANCHES | {"tip.pgd"}) and not names & {"ovf", "fup"}:
            yield run[0], "a branch is traced while tracing is off"

    in_psb_plus = False
    flow = []
    for packet in packets:
        in_psb_plus |= packet.name == "psb"
        if not in_psb_plus and packet.name not in TIMING | {"pip", "vmcs", "mode.exec"}:
            flow.append(packet)
        in_psb_plus &= packet.name not in ("psbend", "ovf")
    for before, packet, after in zip(flow, flow[1:], flow[2:]):
        if (packet.name == "fup" and before.name not in ("ovf", "mode.tsx") and
                after.name not in ("tip", "tip.pgd", "ovf")):
            yield packet, "a FUP is bound to nothing"


def rules(packets):
    faults = [*psb_plus_faults(packets), *timing_faults(packets), *flow_faults(packets)]
    for packet, text in faults[:10]:
        print(f"{packet.offset:x}: {text}")
    if not any(stretches(packets, "psb", "psbend")):
        sys.exit("there is no PSB+")
    sys.exit(1 if faults else 0)


def describe(packets):
    shapes = collections.defaultdict(list)
    for run in stretches(packets, "psb", "psbend"):
        names = " ".join(packet.name for packet in run if packet.name not in ("mtc", "cyc"))
        shapes[names].append(run[-1].offset + 2 - run[0].offset)
    for names, sizes in shapes.items():
        print(f"PSB+: {names}; {len(sizes)} times, {min(sizes)} to {max(sizes)} bytes")
    count = collections.Counter(packet.name for packet in packets)
    filtered = sum(packet.name == "mtc" for run in stretches(packets, "tip.pgd", "tip.pge")
                   for packet in run)
    print(f"MTCs: {count['mtc']}, of which {filtered} while the mode was filtered out")
    print(f"Long TNTs: {count['tnt.64']}; overflows: {count['ovf']}")


def spans(packets):
    shapes = collections.Counter(
        " ".join("tip" if packet.name == "tip" else f"tnt({packet.payload})"
                 for packet in run if packet.name in BRANCHES)
        for run in stretches(packets, "tip.pge", "tip.pgd"))
    for shape, _ in shapes.most_common(2):
        print(shape)


if __name__ == "__main__":
    {"rules": rules, "describe": describe, "spans": spans}[sys.argv[1]](read_packets())
