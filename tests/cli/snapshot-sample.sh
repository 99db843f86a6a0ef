# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What "ptsnap snapshot" has stored of ftrace and PT must open for ever.

sample=$TOP/tests/samples/v1/snapshot

# It has no kernel code, so its PT gives raw streams only.
check "the stored snapshot gives both CPUs' raw streams" \
	says 3 '2 raw PT streams' ptconvert "$sample.xz" -o out
trace-cmd report -N -t -i out/trace.dat >listing
check "the stored snapshot's events equal the instance's trace file" \
	same_lines <(events_of '' <listing) "$sample.events"
check "show lists the stored snapshot's events with nothing missing" \
	says 0 sched_process_exec ptconvert show "$sample.xz"

# The latest of the times, in microseconds, at which a CPU has its first event.
latest_first_event()
{
	awk '!seen[$1]++ { print $2 }' "$sample.events" | sort -n | tail -n 1
}

# The same for the first TSC packet of each raw stream, in nanoseconds by the CLOCK note.
latest_first_packet()
{
	xz -dc "$sample.xz" | python3 -c 'import re, struct, sys
data = sys.stdin.buffer.read()
note = data.index(struct.pack("<I", 0x50540003) + b"PTSNAP\0\0") + 12
now, ns, mult, shift = struct.unpack_from("<16xQQ40xII", data, note)
starts = (re.match(rb"(?s)(\x02\x82){8}\x00*\x19(.{7})", open(path, "rb").read()) for path in sys.argv[1:])
print(ns + ((max(int.from_bytes(start[2], "little") for start in starts) - now) * mult >> shift))' out/*.pt
}

ptconvert info --json "$sample.xz" >info.json
check "info says from when all CPUs have their events" \
	equal "$(jq '.ftrace[0].complete_from / 1000 | round' info.json)" "$(latest_first_event)"
check "info says from when all CPUs have PT" \
	equal "$(jq .pt_complete_from info.json)" "$(latest_first_packet)"
