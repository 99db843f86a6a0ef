# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Everything at once, on the debug kernel: forks, threads, execs, faults, kills, cores,
# reads, rm, CPU hotplug and module reloads; then the same while allocations
# fail.  storm=N on the kernel's command line is the number of processes in each.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

TASKS=$(sed 's/.*storm=\([0-9]*\).*/\1/' /proc/cmdline)
ROUNDS=$((TASKS / 500 + 2))
FAULTS=/sys/kernel/debug

# The kernel removes an old core first, so under one name a failed open would leave none.
echo /cores/core.%p >/proc/sys/kernel/core_pattern

read_and_remove()
{
	while [ ! -e calm ]; do
		n=0
		for file in "$PERFFS"/*; do
			cat "$file" >/dev/null && echo >>reads
			# Not this shell itself, which a failed fork would end.
			sh -c 'echo 1 >/proc/self/make-it-fail; exec cat "$1"' sh "$file" >/dev/null
			# Never the storm's own, which feeds it.
			n=$((n + 1))
			[ $n != 3 ] || [ -z "${file##*task-"$(cat storm.pid)":*}" ] ||
				rm -f "$file"
		done
		ptsnap status >/dev/null
	done 2>/dev/null
}

hotplug()
{
	while [ ! -e calm ]; do
		echo 0 >/sys/devices/system/cpu/cpu1/online
		sleep 1
		echo 1 >/sys/devices/system/cpu/cpu1/online
		sleep 3
	done
}

# faults PERCENT: for tasks that are marked, and their children.
faults()
{
	for kind in failslab fail_page_alloc; do
		echo "$1" >$FAULTS/$kind/probability
		echo -1 >$FAULTS/$kind/times
		echo 0 >$FAULTS/$kind/verbose
		echo Y >$FAULTS/$kind/task-filter
		echo N >$FAULTS/$kind/ignore-gfp-wait
	done
	# A page fault that gets no page kills the task, and ends the storm early.
	echo 1 >$FAULTS/fail_page_alloc/min-order
}

# A round that stalls shows where each task is, and ends the guest.
watch_for_stall()
{
	for _ in $(seq 400); do
		[ ! -e calm ] || return
		sleep 1
	done
	grep . /proc/[0-9]*/wchan
	echo c >/proc/sysrq-trigger
}

# round MODE NUMBER: which storm of the victim's.  In every other one memory is short, so
# that buffers are shrunk and waited for.
round()
{
	size='-m 2'
	[ $(($2 % 2)) = 0 ] || size=
	load "budget_mb=$(($2 % 2 ? 1 : 256))" task_pages=16 || return
	rm -f calm
	read_and_remove &
	reader=$!
	watch_for_stall &
	hotplug &
	plugger=$!
	# shellcheck disable=SC2086 # two words or none
	ptsnap record $size -- victim "$1" $((TASKS / ROUNDS)) 2>storm.errors &
	job=$!
	echo $job >storm.pid
	wait $job
	status=$?
	touch calm
	wait $reader $plugger
	find /cores -type f -size +0 >>cores
	rm -f /cores/*
	ptsnap status | sed -n 's/^skipped: *\([0-9]*\).*/\1/p' >>skipped
	[ $status = 0 ] || tail -n 3 storm.errors
	holds_no_memory && has_files 0 && unload && equal "exit $status" "exit 0"
}

# Snapshots of whatever is running, and now and then a loan or a new start.
save_and_lend()
{
	n=0
	while [ ! -e calm ]; do
		for pid in $(pidof victim); do
			ptsnap snapshot "$pid" -o - >/dev/null && echo >>reads
			sh -c 'echo 1 >/proc/self/make-it-fail; exec ptsnap snapshot "$1" -o -' sh "$pid" >/dev/null
		done
		n=$((n + 1))
		case $((n % 6)) in
		2) ptsnap snapshot -a -o - >/dev/null ;;
		3) ptsnap lend -- true ;;
		5) ptsnap stop -a && eventually ptsnap record --machine -m 8 ;;
		esac
	done 2>/dev/null
}

# machine_round MODE NUMBER: as round(), while the whole machine is recorded, with few slots.
# It has fewer tasks, since each is saved again and again.
machine_round()
{
	load machine=Y cpu_pages=16 machine_mb=1 || return
	rm -f calm
	save_and_lend &
	reader=$!
	watch_for_stall &
	hotplug &
	plugger=$!
	victim "$1" $((TASKS / ROUNDS / 20 + 25)) 2>storm.errors
	status=$?
	touch calm
	wait $reader $plugger
	# While allocations fail, none of a short storm's few cores need get its trace.
	if [ "$1" = storm ]; then grep -rl PTSNAP /cores; else find /cores -type f; fi >>cores
	rm -f /cores/*
	ptsnap stop -a && eventually holds_no_memory && unload && equal "exit $status" "exit 0"
}

# The CPUs' turn: hotplug and reads against recorders that come and go.
cpu_round()
{
	load cpus=all cpu_pages=4 || return
	for _ in 1 2 3; do
		echo 0 >/sys/devices/system/cpu/cpu1/online
		cat "$PERFFS"/* >/dev/null
		echo 1 >/sys/devices/system/cpu/cpu1/online
	done
	rm "$PERFFS"/intel_pt:cpu-0:*
	unload
}

# An oops would turn lockdep off, but a WARN does not.
thaw_round()
{
	load cpus=all cpu_pages=4 freeze_on_warn=Y && insmod /ptsnap_die.ko || return
	echo warn >/sys/module/ptsnap_die/parameters/by
	equal "$(cat "$PARAMETERS/frozen")" Y && cat "$PERFFS"/* >/dev/null || return
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	set_parameter frozen N && has_files 2 && unload &&
		grep -E 'debug_locks: +1' /proc/lockdep_stats
}

# storms MODE [ROUND]
storms()
{
	rm -f reads skipped cores
	for number in $(seq $ROUNDS); do
		echo "<1>$*: round $number of $ROUNDS" >/dev/kmsg
		"${2:-round}" "$1" "$number" || return
	done
	says 0 core cat cores && ls reads
}

some_were_skipped()
{
	within 1 "$(awk '{ n += $1 } END { print n }' skipped)" "$TASKS"
}

check "a storm of $TASKS processes and their threads leaves nothing behind" storms storm
check "a storm of CPU hotplug leaves nothing behind" cpu_round
check "a storm while the whole machine is recorded leaves nothing behind" storms storm machine_round
faults 1
check "that storm leaves nothing behind if allocations fail" storms faulty-storm machine_round
check "a storm in which allocations fail leaves nothing behind" storms faulty-storm
check "the failed allocations did reach the module" some_were_skipped
faults 0
check "keeping a crash's traces and releasing them break no rule of locking" thaw_round
