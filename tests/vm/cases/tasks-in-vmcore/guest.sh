# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A panic while tasks are recorded, with the probes silenced.

cp /out/victim /usr/bin
insmod /ptsnap.ko
ptsnap record -- victim idle 1 &
echo $! >/out/idler
sleep 2
echo 0 >/proc/sys/kernel/ftrace_enabled
echo c >/proc/sysrq-trigger
