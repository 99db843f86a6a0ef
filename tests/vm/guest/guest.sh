# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# For the halves of tests that run in a guest.

# shellcheck source=tests/lib.sh
. /out/lib.sh

PERFFS=/sys/kernel/perf
PARAMETERS=/sys/module/ptsnap/parameters

# Programs and cores stay off /out, whose owner is the host's user.
mkdir /scratch /cores
chmod 1777 /scratch /cores
cp /out/as /out/misuse /out/smash /out/victim /out/walk /out/walk32 /usr/bin
cd /scratch || exit
echo /cores/core >/proc/sys/kernel/core_pattern
# As on a distribution's kernel, a core has each file's ELF header, which gdb goes by.
echo 0x33 >/proc/self/coredump_filter
echo 1 >/proc/sys/kernel/core_pipe_limit
# shellcheck disable=SC3045 # busybox has it
ulimit -c unlimited

load()
{
	insmod /ptsnap.ko "$@" && mount -t perffs none $PERFFS
}

# A task that has just exited holds the module for one more tick.
unload()
{
	umount $PERFFS && eventually rmmod ptsnap
}

# set_parameter NAME VALUE
set_parameter()
{
	echo "$2" >"$PARAMETERS/$1"
}

# keep NAME: hand the last core to the host.
keep()
{
	cp /cores/core "/out/$1" && rm /cores/core
}

# core NAME COMMAND...: run a command that crashes, and keep its core.
core()
{
	core_name=$1
	shift
	("$@" || true) >/dev/null 2>&1
	keep "$core_name"
}

# files [PATTERN]: how many perffs has.  The shell itself counts, and forks nothing.
files()
{
	set -- $PERFFS/intel_pt:"${1-}"*
	[ -e "$1" ] && echo $# || echo 0
}

# has_files COUNT [PATTERN]
has_files()
{
	equal "$(files "${2-}")" "$1"
}

# is_running PID NAME: the task has got as far as that program.
is_running()
{
	equal "$(cat "/proc/$1/comm")" "$2"
}

# end PID: kill a job of this shell's, quietly.
end()
{
	kill -9 "$1" 2>/dev/null
	wait "$1" 2>/dev/null
	return 0
}

holds_no_memory()
{
	says 0 'memory: +0.0 of' ptsnap status
}
