# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# /proc/vmcore itself, of a machine whose middle CPU was offline.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --no-module --kdump --memory 1024 \
	--append crashkernel=384M --qemu -smp --qemu 3
cd "$DIR" || exit

check "/proc/vmcore converts whole" equal "$(cat direct.status)" 0
check "/proc/vmcore's trace.dat has the last mark" \
	says 0 'the last mark' trace-cmd report -i direct.d/trace.dat
check "a copy of /proc/vmcore converts whole" converts_whole vmcore
check "/proc/vmcore and its copy give the same files" diff -r direct.d vmcore.d
check "the last CPU has its own registers" \
	says 0 'sysrq_handle_crash.*saved stack agrees' sed -n '/panicked on CPU 2/,/^Backtrace/p' vmcore.log
