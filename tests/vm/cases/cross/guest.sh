# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Both tools on an arm64 kernel, whose pages are larger than x86's.

export PATH="/out/arm64:$PATH" LD_LIBRARY_PATH=/out/lib
cd /out || exit
ptsnap record -e sched_process_exec
/bin/true
cat /sys/kernel/tracing/instances/ptsnap/trace >trace
ptsnap snapshot -o snapshot
ptconvert show snapshot >shown
ptsnap record -a 2>refusal
ptsnap stop -e
