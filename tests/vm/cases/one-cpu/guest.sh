# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Only CPU 1 is recorded, in user mode too.  It runs a program, and the other CPU
# patches the kernel where nothing sees it.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

KEY=/proc/sys/kernel/sched_schedstats

taskset -p 1 $$ >/dev/null
load
check "perf records the CPU" perf record -e intel_pt// --detached -C 1 -m 2048
taskset 2 sh -c "echo 1 >$KEY"
echo 0 >$KEY
(taskset 2 sh -c 'echo $$ >/out/walker; ulimit -c 0; exec walk' || true) 2>/dev/null
taskset 2 sh -c 'echo c >/proc/sysrq-trigger'
