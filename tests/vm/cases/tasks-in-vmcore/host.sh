# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# With no hook of ours run, the module's notes are still complete and found.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --kdump
cd "$DIR" || exit

check "no hook ran, so the dump has no locator" equal "$(readelf -n vmcore | grep -c PTSNAP)" 0
check "a dump with no locator converts whole" converts_whole vmcore
check "each thread has a stream" equal "$(find vmcore.d -name "tid*.pt" | wc -l)" 2
check "a thread's stream is named by its tid" test -s "vmcore.d/tid$(cat idler).pt"
check "a thread's stream ends where the thread was waiting" \
	says 0 'main idle .*pause$' open_calls vmcore.d/trace.dat 0

makedumpfile -f -d 31 vmcore filtered >/dev/null 2>&1
convert filtered
check "a makedumpfile older than the kernel keeps a thread's stream" \
	cmp {vmcore,filtered}.d/"tid$(cat idler).pt"
