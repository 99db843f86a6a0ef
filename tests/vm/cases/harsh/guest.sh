# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores from a PT unit with rarer habits.  /out/only-walk asks for the first alone.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

FAULTS=/sys/kernel/debug/fail_page_alloc

cp /out/timing /usr/bin
load
core walk.core ptsnap record -m 1024 -- walk
if [ -e /out/only-walk ]; then
	[ -d $FAULTS ] || exit 0
	# No block of 64 KiB or more can be had.
	for setting in ignore-gfp-wait=N min-order=4 verbose=0 times=-1 probability=100; do
		echo "${setting#*=}" >"$FAULTS/${setting%=*}"
	done
	core fragmented.core ptsnap record -- walk
	check "a size given with -m does not shrink to fit a free block" \
		says 1 memory ptsnap record -m 64 -- true
	exit
fi

core wrapped.core ptsnap record -m 8 -- walk
core cyc.core perf record -e intel_pt/cyc,cyc_thresh=4/u --detached -m 1024 walk
core turns.core ptsnap record -m 1024 -- timing turns

# shellcheck disable=SC3045 # busybox has it
(ulimit -c 0 && perf record -q -e intel_pt/mtc_period=9/u --per-thread -m ,1024 -o linger.data \
	timing linger) 2>/dev/null
cp linger.data /out
core linger.core ptsnap record -m 16 -- timing linger
core linger-by-perf.core perf record -e intel_pt//u --detached -m 16 timing linger

insmod /ptsnap_slow_console.ko
echo 7 >/proc/sys/kernel/printk
core slow.core ptsnap record -- victim crash
core slow-period-3.core perf record -e intel_pt/mtc_period=3/u --detached victim crash
rmmod ptsnap_slow_console

ptsnap record -- timing doze &
eventually is_blocked_in $! $SYS_WRITE 1
ptsnap stop -a
check "a thread that fell asleep in a long system call does not keep the module" unload
end $!
