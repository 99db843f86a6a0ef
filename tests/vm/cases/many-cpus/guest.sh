# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Two dumps of a machine with 64 CPUs: with full buffers of 4 MiB on 8 of them, and on all.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

# fill CPU: a system call leaves about 50 bytes of trace.
fill()
{
	taskset -c "$1" victim syscalls 85000
}

for count in 8 64; do
	load cpus=0-$((count - 1)) cpu_pages=1024 budget_mb=512 || exit
	for cpu in $(seq 0 2 $((count - 1))); do
		fill "$cpu" &
		fill $((cpu + 1))
		wait
	done
	dump-me
	unload
done
