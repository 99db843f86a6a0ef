# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# The module's cost, in guest instructions.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh
cp /out/cost /usr/bin

# The least of three, since a timer or a worker may land in any one.
measure()
{
	name=$1
	shift
	echo "$name $(for _ in 1 2 3; do "$@"; done | sort -n | head -n 1)" >>/out/costs
}

# Let the work that the boot has put off finish.
sleep 30
for action in fork syscall switch fault; do
	measure "$action-bare" cost $action
done
load
for action in fork syscall switch; do
	measure "$action-loaded" cost $action
done
measure fault-recorded ptsnap record -- cost fault
measure fork-4 ptsnap record -m 4 -- cost fork
echo "fork-default $(ptsnap record -- cost fork)" >>/out/costs
check "every task was recorded" says 0 'skipped: +0 tasks' ptsnap status

# Stalls are watched for only while the CPU is recorded.
ptsnap record -a
measure syscall-cpus cost syscall
measure fork-cpus cost fork

ptsnap stop -a
ptsnap record --machine
for action in fork syscall switch fault; do
	measure "$action-machine" cost $action
done

# The longest cut, in microseconds, while sixty processes crash at once.
cd /sys/kernel/tracing || exit
echo /cores/core.%p >/proc/sys/kernel/core_pattern
echo pts_cut >set_ftrace_filter
echo 20 >tracing_thresh
echo function_graph >current_tracer
for _ in $(seq 60); do
	/out/bystander &
done
sleep 1
# shellcheck disable=SC2046 # a word for each
kill -ABRT $(pidof bystander)
wait
cat trace >/out/cuts
echo "pause $(grep -oE '[0-9]+[0-9.]* us' /out/cuts | sort -n | tail -n 1 | cut -d' ' -f1 | cut -d. -f1)" >>/out/costs
check "all sixty cores have a trace" equal "$(grep -l PTSNAP /cores/core.* | wc -l)" 60
