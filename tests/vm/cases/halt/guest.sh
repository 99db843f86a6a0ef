# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# CPU 1 panics while two recorded tasks take turns on CPU 0.  So after our NMI, and
# while the panic is printed, the driver starts a trace there again.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

load
for _ in 1 2; do
	taskset 1 ptsnap record -- victim syscalls 1000000000 &
	eventually is_running $! victim
done
taskset 2 sh -c 'echo c >/proc/sysrq-trigger'
