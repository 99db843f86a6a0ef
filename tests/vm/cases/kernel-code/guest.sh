# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# An oops after the kernel has run code that is not in vmlinux.

cp /out/kernel-code /usr/bin
echo __do_sys_getppid >/sys/kernel/tracing/set_ftrace_filter
echo 1 >/proc/sys/kernel/panic_on_oops
insmod /ptsnap_smash.ko
insmod /ptsnap.ko cpus=all cpu_pages=2048
taskset 2 sh -c 'echo $$ >/out/panicked; exec kernel-code'
