# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A kernel that lives through an oops, a WARN and a suspend, and at last panics.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

CPU1=/sys/devices/system/cpu/cpu1/online

die_by()
{
	taskset 2 sh -c "echo $1 >/sys/module/ptsnap_die/parameters/by" 2>/dev/null
}

is_frozen()
{
	equal "$(cat "$PARAMETERS/frozen")" "$1"
}

# save NAME: CPU 1's file.
save()
{
	cat "$PERFFS"/intel_pt:cpu-1:* >"/out/$1"
}

suspend()
{
	echo deep >/sys/power/mem_sleep && echo mem >/sys/power/state
}

insmod /ptsnap_die.ko
load cpus=all
grep -F '[ptsnap_die]' /proc/kallsyms | sort >/out/symbols
check "nothing is frozen at first" is_frozen N
check "writing Y to frozen is refused" says 1 'Invalid argument' set_parameter frozen Y

die_by oops
check "an oops is kept" is_frozen Y
check "ptsnap status says that the traces are frozen" says 0 'frozen: .*write N' ptsnap status
check "ptsnap check says that the traces are frozen" says 0 'FIX +traces .*frozen' ptsnap check
check "an oops freezes ftrace too" equal "$(cat /sys/kernel/tracing/tracing_on)" 0
save oops
[ ! -e /proc/kcore ] || check "the running kernel explains the frozen trace" \
	says 0 'read from the running kernel' ptconvert extract /out/oops -o /out/oops.extract
echo 0 >$CPU1
echo 1 >$CPU1
taskset 2 ls -R /sys/kernel/mm >/dev/null
save oops.later
if [ -e /proc/kcore ]; then
	check "the manual's commands explain an oops" says 0 'Fault: die_by_oops' sh /out/example
else
	set_parameter frozen N
fi
check "writing N to frozen releases it" is_frozen N
check "writing N to frozen lets ftrace go on" equal "$(cat /sys/kernel/tracing/tracing_on)" 1

die_by warn
check "a WARN freezes nothing by default" is_frozen N
set_parameter freeze_on_warn Y
die_by warn
check "a WARN freezes the traces with freeze_on_warn" is_frozen Y
save warn
ptconvert extract /out/warn -o /out/warn.extract >/dev/null 2>&1
set_parameter frozen N

if grep -qs mem /sys/power/state; then
	# The driver of the shared directory does not survive a suspend.
	driver=/sys/bus/virtio/drivers/9pnet_virtio
	devices=$(cd $driver && echo virtio*)
	umount /out
	for device in $devices; do
		echo "$device" >$driver/unbind
	done
	check "the guest suspends while CPUs are recorded" suspend
	for cpu in 0 1; do
		taskset $((1 << cpu)) sh -c \
			"echo nothing >/sys/module/ptsnap_die/parameters/by; exec cat $PERFFS/intel_pt:cpu-$cpu:*" \
			>"resumed$cpu" 2>/dev/null
	done
	ptsnap stop -a >/dev/null
	# The same buffer runs on the same CPU before and after.
	for cpu in 0 1; do
		(taskset $((1 << cpu)) ptsnap record -m 256 -- sh -c \
			'echo mem >/sys/power/state; exec walk' || true) >/dev/null 2>&1
		mv /cores/core "core$cpu"
	done
	for device in $devices; do
		echo "$device" >$driver/bind
	done
	mount -t 9p -o trans=virtio,msize=512000 out /out
	cp resumed? core? /out
	ptsnap record -a
fi

sync
die_by panic
