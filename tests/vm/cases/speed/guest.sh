# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores of the usual size and of ten times that.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/busy /out/sort /usr/bin
load budget_mb=512
echo 1 >/proc/sys/vm/overcommit_memory

# sorting NAME LINES PAGES: coreutils' sort, which does much of its work in the C
# library, is killed when it starts to print.
sorting()
{
	seq "$2" | rev | sed 's/$/.000000000000/' >lines
	mkfifo "$1"
	exec 4<>"$1"
	ptsnap record -m "$3" -- /usr/bin/sort -g --parallel=1 lines >"$1" &
	head -c 1 <&4 >/dev/null
	kill -ABRT $!
	wait $! 2>/dev/null
	keep "$1"
}

sorting short 5000 2048
sorting long 42000 16384
core few ptsnap record -- busy 50 0
core many ptsnap record -- busy 500 0

core dense ptsnap record -- busy 1 0

# busybox's cp would fill the holes.
(ptsnap record -- busy 1 17 || true) 2>/dev/null
LD_LIBRARY_PATH=/out/libraries /out/cp --sparse=auto /cores/core /out/sparse
