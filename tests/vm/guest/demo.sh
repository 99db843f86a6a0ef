# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's half of "make demo".

set -ex
insmod /ptsnap.ko
mount -t perffs none /sys/kernel/perf

# shellcheck disable=SC3045 # busybox has it
ulimit -c unlimited
echo /tmp/core >/proc/sys/kernel/core_pattern
ptsnap record -- /out/smash || cp /tmp/core /out/core

echo 1 >/sys/kernel/tracing/events/sched/sched_switch/enable
ptsnap record -a
echo c >/proc/sysrq-trigger
