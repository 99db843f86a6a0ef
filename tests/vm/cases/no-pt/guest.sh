# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A processor without PT: the module loads, and does the ftrace half.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

check "the module loads, even with cpus=all" load cpus=all
check "and says once that there is no PT" equal "$(dmesg | grep -c 'ptsnap: .*no Intel PT')" 1
check "record says so too" says 1 'has no Intel PT' ptsnap record -- true
check "and check" says 1 'FIX +processor' ptsnap check

echo function >/sys/kernel/tracing/current_tracer
echo 'the last mark' >/sys/kernel/tracing/trace_marker
echo c >/proc/sysrq-trigger
