# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A mutex that is only busy, then a leaked one and a deadlock, which khungtaskd panics for.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

# run WAY: taskset execs the shell, which changes the task's name.
run()
{
	exec taskset 1 sh -c "echo $1 >/sys/module/ptsnap_die/parameters/by"
}

# sleeps_in PID FUNCTION: in a mutex or a completion, whose own frames /proc leaves out.
sleeps_in()
{
	head -n 1 "/proc/$1/stack" | grep "$2"
}

# start WAY FUNCTION: until it sleeps in that function.  Its pid goes in /out/WAY.pid.
start()
{
	run "$1" &
	echo $! >"/out/$1.pid"
	eventually sleeps_in $! "$2" >/dev/null
}

has_complaint()
{
	dmesg | grep -A 100 'INFO: task' | grep '</TASK>'
}

taskset -p 2 $$ >/dev/null
insmod /ptsnap_die.ko
load cpus=all

start hold hold_table
start wait wait_for_table
echo 1 >/proc/sys/kernel/hung_task_timeout_secs
eventually has_complaint
echo 0 >/proc/sys/kernel/hung_task_timeout_secs
cp /out/wait.pid /out/busy.pid
dump-me
(run release)
wait

(run leak)
start wait wait_for_table
dump-me
(run unlock)
wait

(run leak)
start heir wait_for_table
dump-me
(run unlock)
wait

start order msleep
start reverse die_by_reverse
eventually sleeps_in "$(cat /out/order.pid)" die_by_order >/dev/null
sync
echo 1 >/proc/sys/kernel/hung_task_panic
echo 1 >/proc/sys/kernel/hung_task_timeout_secs
wait
