# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# An oops, with kdump loaded, which it reaches with no panic.

echo 1 >/proc/sys/kernel/panic_on_oops
insmod /ptsnap.ko
insmod /ptsnap_oops.ko
ptsnap record -a -m 1024
taskset 2 sh -c 'echo 1 >/sys/module/ptsnap_oops/parameters/now'
