# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# /proc/vmcore itself.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --no-module --kdump --no-pt --memory 1024 \
	--append crashkernel=384M
cd "$DIR" || exit

check "/proc/vmcore converts whole" equal "$(cat direct.status)" 0
check "with the last mark" says 0 'the last mark' trace-cmd report -i direct.d/trace.dat
check "a copy of it converts whole" converts_whole vmcore
check "to the same files" diff -r direct.d vmcore.d
