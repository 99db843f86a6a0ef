# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Only CPU 1 is recorded, in user mode too.  It turns a static key on, and CPU 0 turns
# the key off where no sideband sees it.  CPU 1 then runs two programs, and panics.
# After the reboot this script runs again, and saves what reserved memory kept.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

KEY=/proc/sys/kernel/sched_schedstats

taskset -p 1 $$ >/dev/null
load mem_address=0x10000000 mem_size=32M
if [ -e /out/walker ]; then
	cp $PERFFS/last-crash /proc/kallsyms /out
	exit
fi
check "perf records the CPU" perf record -e intel_pt// --detached -C 1 -m 2048
taskset 2 sh -c "echo 1 >$KEY"
echo 0 >$KEY
(taskset 2 sh -c 'echo $$ >/out/walker; ulimit -c 0; exec walk' || true) 2>/dev/null
taskset 2 sh -c 'ulimit -c 0; exec /out/forks twice' >/out/grandchild
sync
taskset 2 sh -c 'echo c >/proc/sysrq-trigger'
