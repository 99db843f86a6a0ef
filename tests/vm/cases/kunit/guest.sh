# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# insmod succeeds even when a suite fails, so the results are read back.

insmod /out/kunit.ko || exit
cat /sys/kernel/debug/kunit/ptsnap_*/results >/out/results
