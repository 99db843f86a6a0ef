# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs twice: to panic with no kdump, and to explain that after the reboot.
# /out/parameters says where the memory is, unless the device tree does.  The slow
# checks run if there is a file /out/thorough.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

LAST=$PERFFS/last-crash
parameters=$(cat /out/parameters)

# refuses WHY PARAMETER...
refuses()
{
	! insmod /ptsnap.ko "$2" ${3:+"$3"} && dmesg | grep ptsnap: | tail -n 1 | grep -- "$1"
}

# scribble PAGE COUNT: as firmware might, in the region at 256 MiB.
scribble()
{
	dd if=/dev/urandom of=/dev/mem bs=4096 seek=$((65536 + $1)) count="$2" 2>/dev/null
}

reload()
{
	# shellcheck disable=SC2086 # a list of words
	unload && "$@" && load $parameters
}

check_refusals()
{
	check "RAM that is not reserved is refused" refuses 'not reserved' mem_address=0x4000000 mem_size=1M
	check "a region that runs past its reservation is refused" \
		refuses 'not reserved' mem_address=0x10000000 mem_size=64M
	check "memory that the firmware reserved is refused" \
		refuses 'not RAM that memmap' mem_address=0xb0000000 mem_size=1M
	check "a mem_size that is not whole pages is refused" \
		refuses 'whole pages' mem_address=0x10000000 mem_size=70000
	check "mem_size without mem_address is refused" refuses 'give both' mem_size=1M
	check "an unknown mem_name is refused" refuses 'has that name' mem_name=nonesuch
}

before()
{
	[ ! -e /out/thorough ] || check_refusals
	insmod /ptsnap_die.ko
	# shellcheck disable=SC2086
	load cpus=all $parameters
	check "before any panic there is no last-crash" test ! -e "$LAST"
	check "ptsnap check counts on reserved memory" \
		says 0 'kernel that crashes will leave' ptsnap check
	touch /out/panicked
	sync
	echo 1 >/proc/sys/kernel/panic_on_oops
	! grep -q probes=0 /proc/cmdline || echo 0 >/sys/kernel/debug/kprobes/enabled
	taskset 2 sh -c 'echo oops >/sys/module/ptsnap_die/parameters/by'
}

after()
{
	# Recording one CPU patches the kernel as before, and leaves the other one fast.
	# shellcheck disable=SC2086
	load cpus=0 $parameters
	check "after the reboot perffs lists the crash" says 0 '^last-crash$' ls "$PERFFS"
	check "only root may read last-crash" says 1 'Permission denied' as 1000 cat "$LAST"
	check "only root may remove last-crash" says 1 'not permitted' as 1000 rm -f "$LAST"
	cp "$LAST" /out/last-crash
	if [ -e /out/thorough ]; then
		taskset 2 ptconvert report "$LAST" >/out/report 2>&1
	else
		taskset 2 cp /proc/kallsyms /out/kallsyms
	fi

	reload true
	check "last-crash outlasts a reload of the module" cmp "$LAST" /out/last-crash
	if [ -e /out/thorough ]; then
		reload scribble 2 1
		cp "$LAST" /out/scribbled
	fi
	if [ -e /out/example ]; then
		check "the manual's commands explain last-crash" \
			says 0 'Fault: die_by_oops' taskset 2 sh /out/example
	else
		rm "$LAST"
	fi
	check "rm takes last-crash away" test ! -e "$LAST"
	reload true
	check "a removed last-crash stays away after a reload" test ! -e "$LAST"
	if [ -e /out/thorough ]; then
		reload scribble 0 64
		check "garbage in reserved memory is no crash" test ! -e "$LAST"
	fi
	unload
}

if [ -e /out/panicked ]; then
	after
else
	before
fi
