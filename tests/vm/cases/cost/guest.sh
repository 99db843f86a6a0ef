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
