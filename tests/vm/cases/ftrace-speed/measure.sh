# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The races, in the directory that has the three dumps.  CRASH_EXTENSION is the path of
# crash's trace.so, which Debian does not ship.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"

# events_in DAT: those of the top buffer, as trace-cmd counts them.
events_in()
{
	trace-cmd report -N -R -i "$1" | grep -vE '^ *log: ' | grep -cE ' \[[0-9]+\] *[0-9.]+: '
}

# beats_crash DUMP HUNDREDTHS
beats_crash()
{
	local vmlinux

	vmlinux=$(rig_vmlinux "$KERNEL")/vmlinux || exit
	printf '%s\n' "extend $CRASH_EXTENSION" 'trace dump -t crash.dat' quit >commands
	race "$1 to trace.dat, crash" "rm -rf out; ptconvert $1 -o out" \
		"rm -f crash.dat; crash -s -i commands $vmlinux $1" 3
	check "crash did the work too: its file is as large" \
		within $(($(stat -c %s out/trace.dat) / 2)) "$(stat -c %s crash.dat)" 1000000000
	check "$1 is converted $(($2 / 100)) times as fast as by crash" at_least "$2"
}

convert small
check "trace-cmd finds as many events as the kernel counted" \
	equal "$(events_in small.d/trace.dat)" "$(sed -n 1p entries)"
if command -v crash >/dev/null && [ -e "${CRASH_EXTENSION-}" ]; then
	beats_crash small 10000
	beats_crash 128MB 3500
else
	skip "the races against crash" "install it, and set CRASH_EXTENSION to the path of its trace.so"
fi
peak "128MB to trace.dat" "ptconvert 128MB -o out"
check "converting ftrace's buffers takes under 100 MB" within 1 "$megabytes" 99

scales 128MB 1GB '-o out' 8
convert 1GB
check "all of the gigabyte was written" within 1070000000 "$(stat -c %s 1GB.d/trace.dat)" 1200000000
rm -rf out crash.dat 1GB.d
