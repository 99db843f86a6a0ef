# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# One death of a kernel.  The kernel's command line passes $death, and $probes=0
# to silence them.  CPU 1 dies.
# shellcheck disable=SC2154

insmod /ptsnap_die.ko "hang=${hang:-0}"
insmod /ptsnap.ko cpus=all
grep -F '[ptsnap_die]' /proc/kallsyms | sort >/out/symbols
sync

cd /proc/sys/kernel || exit
# Linux 7.3 refuses the first switch, and the probe for BUG() does not go by it.
if [ "$probes" = 0 ] && { ! echo 0 2>/dev/null >ftrace_enabled || [ "$death" = bug ]; }; then
	echo 0 >/sys/kernel/debug/kprobes/enabled
fi
echo 1 >panic_on_oops
echo 1 >unknown_nmi_panic
case $death in
lockup)
	echo 1 >watchdog_cpumask
	echo 1 >softlockup_panic
	echo 2 >watchdog_thresh
	;;
hotplug)
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	;;
esac
taskset -p 2 $$ >/dev/null
echo "$death" >/sys/module/ptsnap_die/parameters/by
