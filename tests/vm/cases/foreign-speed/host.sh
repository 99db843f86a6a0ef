# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Another architecture's vmcore beside x86's, with as much ftrace in each.  The times are the host's.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"
# shellcheck source=tests/vm/cases/foreign/guests.sh
. "$TOP/tests/vm/cases/foreign/guests.sh"

# beside_x86 NAME DUMP X86-DUMP
beside_x86()
{
	local theirs

	CLOCK=cpu_microseconds race "$1, against x86" "ptconvert $2 -o out" "ptconvert $3 -o out"
	check "$1 takes at most twice x86's time" at_least 50
	peak "x86's" "ptconvert $3 -o out"
	theirs=$megabytes
	peak "$1" "ptconvert $2 -o out"
	check "$1 takes at most a half more memory" within 1 "$megabytes" $((theirs * 3 / 2))
}

cd "$DIR" && "$TOP/tests/install-packages" foreign || exit
mkdir x86
boot x86 "$CASE/guest.sh" --no-module --bare --memory 768 --dump elf --dump zlib --timeout 1800
run_foreign_guest "$KERNEL" "$CASE/guest.sh"
check "the dump converts whole" converts_whole live.zlib
check "it has all of the events" within 67000000 "$(stat -c %s live.zlib.d/trace.dat)" 100000000
beside_x86 "an ELF dump" live.elf x86/live1.elf
beside_x86 "a zlib dump" live.zlib x86/live1.zlib
rm -rf out live.* x86/live1.*
