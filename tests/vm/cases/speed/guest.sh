# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores of the usual size and of ten times that, and a dump with a short trace of the kernel.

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

# gcc's compiler proper has few loops and much code.  It too is killed when it starts to print.
cp -r /out/root/usr /out/root/lib /
cp /out/source.i .
mkfifo compiling
exec 4<>compiling
ptsnap record -m 4096 -- "$(cat /out/cc1.path)" -quiet -O2 -fpreprocessed source.i -o compiling &
head -c 1 <&4 >/dev/null
kill -TRAP $!
wait $! 2>/dev/null
keep compiling

core few ptsnap record -- busy 50 0
core many ptsnap record -- busy 500 0

core dense ptsnap record -- busy 1 0

# busybox's cp would fill the holes.
(ptsnap record -- busy 1 17 || true) 2>/dev/null
LD_LIBRARY_PATH=/out/libraries /out/cp --sparse=auto /cores/core /out/sparse

unload
load cpus=0 cpu_pages=64
taskset 1 sh -c 'for _ in 1 2 3; do ls -l /proc/self/ /bin /sys/kernel | sort >listing; ps; done' >/dev/null
dump-me
