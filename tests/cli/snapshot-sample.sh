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
