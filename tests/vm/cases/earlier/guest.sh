# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Two oopses that nobody looks at, and much later a soft lockup, which panics.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

# die_by WAY CPU-MASK
die_by()
{
	taskset "$2" sh -c "echo $1 >/sys/module/ptsnap_die/parameters/by" 2>/dev/null
}

insmod /ptsnap_die.ko
load cpus=all cpu_pages=128 mem_address=0x10000000 mem_size=32M
if [ -e $PERFFS/last-crash ]; then
	cp $PERFFS/last-crash /out
	exit
fi

die_by oops 2
# An oops that comes while the last is still being copied has no trace of its own.
eventually sh -c 'dmesg | grep "the traces of this crash are kept"'
die_by pointer 1
# Overwrite the rings, the switches and the log.
taskset 2 /out/cost switch >/dev/null
echo on >/proc/sys/kernel/printk_devkmsg
line="<7>$(printf %0900d 0)"
for _ in $(seq 700); do
	echo "$line" >/dev/kmsg
done
check "the log has wrapped since the oopses" equal "$(dmesg | grep -c Oops)" 0
dump-me

cd /proc/sys/kernel || exit
echo 1 >softlockup_panic
echo 2 >watchdog_thresh
sync
die_by lockup 2
