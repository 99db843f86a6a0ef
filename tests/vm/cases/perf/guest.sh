# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Have perf record in each of its modes, and crash some programs and the kernel.
# shellcheck disable=SC2086 # lists of words

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/workload /usr/bin
export HOME=/scratch
mkfifo control answer

# record NAME PERF-ARGUMENT...
record()
{
	name=$1
	shift
	check "perf records $name" perf record --no-bpf-event -o "$name.data" "$@"
}

FAMILY='workload sort thread fork exec migrate'
MARKS='workload sort mark sort mark long mark fork thread exec sort mark'
MARK=syscalls:sys_enter_getpgid
CONTROL='--control fifo:control,answer'

# With one tracepoint in all three, the kernel's code is the same for each.
record kcore --kcore -e intel_pt// -e $MARK workload key fork key migrate clock
record everything -B -a -e intel_pt//k -e $MARK true
record kernel-samples -B --aux-sample=8192 -e "{intel_pt//,$MARK}" workload mark mark long mark

# Most of perf's time here goes on the kernel's symbols, so hide them.
echo 2 >/proc/sys/kernel/kptr_restrict
record cpu -e intel_pt//u $FAMILY clock
record thread -B -e intel_pt//u --per-thread workload sort migrate
record timed-thread -B -e intel_pt//u --per-thread -T workload sort exec migrate
record no-tsc -B -e intel_pt/tsc=0,mtc=0/u --per-thread workload sort migrate
record zstd -z --buildid-mmap -e intel_pt//u $FAMILY
record filtered -B -e intel_pt//u --filter 'filter sort_numbers @ /usr/bin/workload' workload migrate
perf record --no-bpf-event -e intel_pt//u --per-thread -o - workload migrate >pipe.data 2>/dev/null
perf record --no-bpf-event -e intel_pt//u -o - $FAMILY >cpu-pipe.data 2>/dev/null

# At perf's own period, a millisecond in the kernel would fill these buffers with MTC packets.
SLOW_PT=intel_pt/mtc_period=9/u
record snapshots -B -e $SLOW_PT --per-thread -Se -m ,8 $CONTROL \
	workload long snapshot sort snapshot long snapshot sort
record cpu-snapshots -B -e $SLOW_PT -Se -m ,8 $CONTROL \
	workload move long move long snapshot migrate snapshot long snapshot migrate
record early-snapshots -B -e $SLOW_PT --per-thread -Se -m ,64 $CONTROL \
	workload snapshot sort snapshot sort snapshot sort
# A second loss may follow the first so soon that only a short period leaves a PSB between.
record lost -B -e intel_pt/psb_period=0,mtc_period=9/u --per-thread -m ,8 $CONTROL \
	workload stop long continue long

record samples -B --aux-sample=8192 -e "{$SLOW_PT,$MARK}" $MARKS
record thread-samples -B --aux-sample=8192 --per-thread -e "{$SLOW_PT,$MARK}" $MARKS
record timeless-samples -B --aux-sample=8192 -e "{intel_pt/tsc=0,mtc=0/u,$MARK}" $MARKS
record no-pt -B -e cpu-clock workload

# A user is not told of other tasks' switches.
echo 2 >/proc/sys/kernel/perf_event_paranoid
check "perf records for a user" \
	as 1000 perf record -B --no-bpf-event -o user.data -e $SLOW_PT $FAMILY

load
core walk.core ptsnap record -m 256 -- walk
core 32-bit.core ptsnap record -m 256 -- walk32
core inherited.core ptsnap record -m 256 -- sh -c 'walk; true'
core threads.core ptsnap record -- victim crash 3
core odd-code.core ptsnap record -- victim odd-code
core filtered.core perf record -e intel_pt//u --detached --no-inherit \
	--filter 'filter descend @ /usr/bin/walk' walk

rm -r '.debug/[kernel.kallsyms]'
tar -cf /out/recorded.tar ./*.data .debug

check "the module unloads" unload
sync
echo 1 >/sys/kernel/tracing/events/syscalls/sys_enter_getpgid/enable
insmod /ptsnap.ko cpus=all cpu_pages=8
workload mark
echo c >/proc/sysrq-trigger
