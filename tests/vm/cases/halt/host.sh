# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The last hook: a trace that still runs is stopped as a panic halts its CPU.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --memory 256 --dump elf
cd "$DIR" || exit

# The hook in each STOP note of CPU 0.  Threads' streams do not show it.
hooks()
{
	python3 -c 'import re, sys
note = rb"\x0a\0\x54\x50PTSNAP\0\0.{16}\0{4}(.)"
print(*{hook[0] for hook in re.findall(note, sys.stdin.buffer.read(), re.S)} - {0})' <panic.elf
}

check "the probe on stop_this_cpu() stopped CPU 0" equal "$(hooks)" 4
check "the dump converts whole" converts_whole panic.elf --elf victim
check "neither task's trace has a gap" \
	equal "$(ptconvert report panic.elf --elf victim --json | jq -c '[.streams[].gaps | length]')" '[0,0]'
