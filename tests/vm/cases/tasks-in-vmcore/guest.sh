# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A panic while tasks are recorded, with the probes silenced.

# shellcheck source=tests/lib.sh
. /out/lib.sh

cp /out/victim /usr/bin
insmod /ptsnap.ko
ptsnap record -- victim idle 1 &
echo $! >/out/idler
eventually is_blocked_in $! $SYS_PAUSE 2
echo 0 >/proc/sys/kernel/ftrace_enabled
echo c >/proc/sysrq-trigger
