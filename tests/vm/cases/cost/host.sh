# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Ratios of instruction counts, each beside the same guest with no module.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --icount --append norandmaps --timeout 1200

cost()
{
	awk -v name="$1" '$1 == name { print $2 }' "$DIR/costs"
}

# show WHAT NAME BASE: prints a line, and sets $ratio in thousandths.
show()
{
	ratio=$(($(cost "$2") * 1000 / $(cost "$3")))
	printf '# %-34s %7d against %7d emulated instructions: %d.%03d\n' "$1" \
		"$(cost "$2")" "$(cost "$3")" $((ratio / 1000)) $((ratio % 1000))
}

show "fork, not recorded" fork-loaded fork-bare
check "a task that is not recorded pays at most 1% on fork" within 0 $ratio 1010
show "system call, not recorded" syscall-loaded syscall-bare
check "a task that is not recorded pays nothing on a system call" within 0 $ratio 1005
show "two switches, not recorded" switch-loaded switch-bare
check "a task that is not recorded pays nothing on a context switch" within 0 $ratio 1005
show "fork, recorded with -m 4" fork-4 fork-bare
check "a recorded fork costs at most 1.7 times as much" within 0 $ratio 1700
show "fork, recorded by default" fork-default fork-bare
show "fault with a handler, recorded" fault-recorded fault-bare
check "a recorded fault costs at most 1.5 times as much" within 0 $ratio 1500
show "system call, CPU recorded" syscall-cpus syscall-bare
check "watching for stalls costs a system call nothing" within 0 $ratio 1005
show "fork, CPU recorded" fork-cpus fork-bare
show "fork, machine recorded" fork-machine fork-bare
check "with the machine recorded, a fork costs at most 1.05 times as much" within 0 $ratio 1050
show "system call, machine recorded" syscall-machine syscall-bare
check "with the machine recorded, a system call costs nothing more" within 0 $ratio 1005
show "two switches, machine recorded" switch-machine switch-bare
check "with the machine recorded, a switch costs at most 1.2 times as much" within 0 $ratio 1200
show "fault with a handler, machine recorded" fault-machine fault-bare
if [ -z "$(cost pause)" ]; then
	skip "the longest pause among sixty crashes" "this kernel's graph tracer listed no cut"
	return
fi
echo "# the longest pause among sixty crashes: $(cost pause),000 emulated instructions"
check "that is no more than a copy of 1 MiB, at an instruction a byte" within 20 "$(cost pause)" 1100
