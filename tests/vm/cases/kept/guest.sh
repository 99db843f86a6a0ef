# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Programs whose crash a ring alone would lose: by a handler, a crowd of threads, or new code.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/handlers /out/crowd /usr/bin
cp /out/libfirst.so /out/libsecond.so /scratch
export LD_LIBRARY_PATH=/scratch
# gdb needs each file's first page, which the debug kernel leaves out by default.
echo 0x33 >/proc/self/coredump_filter
load

for way in log raise return kill abort nested longjmp expected brief stale stale-then-fatal setuid \
	exec; do
	core $way ptsnap record -- handlers $way
done
core cut-short sh -c 'ulimit -c 1400; exec ptsnap record -- handlers log'
ptsnap record -- handlers hang &
eventually is_blocked_in $! $SYS_PAUSE 1
ptsnap snapshot $! -o /out/hang
end $!

core exited ptsnap record -- crowd exited 20
core maps ptsnap record -- crowd maps "$(cat /out/mappings)"
core swap ptsnap record -- crowd swap 300
# In a slow kernel, so many calls fill a default buffer with MTC packets.
core swap-often ptsnap record -m 1024 -- crowd swap 3000
core reload ptsnap record -- crowd reload 20
core jit ptsnap record -- crowd jit

# A budget of 16 MiB holds 56 default buffers, and 455 of the smallest.
set_parameter budget_mb 16
core last ptsnap record -- crowd last 380
core early ptsnap record -- crowd early 380
core fixed ptsnap record -m 64 -- crowd burst 60
core unseen ptsnap record -m 2048 -- crowd unseen
set_parameter budget_mb 256

echo 2 >/proc/sys/kernel/perf_event_paranoid
# shellcheck disable=SC3045 # busybox has it
ulimit -l 8192
core user as 1000 ptsnap record -- crowd last 100

check "nothing that was kept outlives its process" holds_no_memory
check "the module unloads after all that" unload
