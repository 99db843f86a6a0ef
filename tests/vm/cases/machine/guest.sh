# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A day in the life of a machine that is recorded whole, up to its panic.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

CPU1=/sys/devices/system/cpu/cpu1/online
PARANOID=/proc/sys/kernel/perf_event_paranoid

cp /out/bystander /out/tenant /out/handlers /out/crowd /usr/bin
cp /out/libfirst.so /out/libsecond.so /scratch
export LD_LIBRARY_PATH=/scratch

memory_used()
{
	ptsnap status | sed -n 's/^memory: *\([0-9.]*\) .*/\1/p'
}

has_memory()
{
	equal "$(memory_used)" "$1"
}

# Fill each CPU's ring of records with another process's mappings.
overwrite_records()
{
	for cpu in 1 2; do
		# shellcheck disable=SC3045 # busybox has it
		(ulimit -c 0; taskset $cpu crowd maps 700 || true) 2>/dev/null
	done
}

check "machine= and cpus= are refused together" says 22 'Invalid arg' insmod /ptsnap.ko machine=Y cpus=all
load machine=Y
check "machine= records every CPU" says 0 'cpu-1.*every process' ptsnap status
check "the module unloads while it records the machine" unload

load
check "the manual's commands record the machine, and lend PT" sh /out/example
check "nothing is recorded until that is asked for" has_files 0
echo -1 >$PARANOID
check "a user may not record the machine" says 1 'takes root' as 1000 ptsnap record --machine
echo 3 >$PARANOID
check "root records the machine" ptsnap record --machine
fixed=$(memory_used)
check "a second request changes nothing" says 0 already ptsnap record --machine
check "the CPUs cannot be recorded twice" says 1 'whole machine' ptsnap record -a
check "a command still runs under ptsnap record" says 0 '^hello$' as 1000 ptsnap record -- echo hello
check "ptsnap check says that a user's crash leaves a trace" \
	says 0 'crashes will leave a trace' as 1000 ptsnap check

for way in log return kill abort nested longjmp expected brief setuid exec; do
	core $way handlers $way
done
core rights tenant rights
core wild tenant wild
core swap crowd swap 0
core contained unshare -pf sh -c 'tenant slept 0; true'
insmod /ptsnap_slow_console.ko
echo 7 >/proc/sys/kernel/printk
core slow victim crash
rmmod ptsnap_slow_console
echo 1 >/proc/sys/kernel/printk

# Other tasks overwrite the rings, and the records of mappings too.
taskset 1 bystander &
first=$!
taskset 2 bystander &
second=$!
echo '/cores/%e' >/proc/sys/kernel/core_pattern
(as 1000 tenant slept 4 || true) 2>/dev/null &
sleeper=$!
sleep 1
overwrite_records
wait $sleeper
end $first
end $second
mv /cores/tenant /out/slept

echo /cores/core >/proc/sys/kernel/core_pattern
set_parameter user_budget_mb 0
core no-budget as 1000 victim crash
set_parameter user_budget_mb 64

echo /cores/many.%p >/proc/sys/kernel/core_pattern
as 1000 tenant many 60
mv /cores/many.* /out
echo /cores/core >/proc/sys/kernel/core_pattern

as 1000 victim idle 1 &
idler=$!
eventually is_blocked_in $idler $SYS_PAUSE 2
# Debian's 3 refuses every event of a user's.  Upstream has no such level.
check "perf_event_paranoid keeps a user from a snapshot" \
	says 1 'paranoid is above 2' as 1000 ptsnap snapshot $idler -o own
echo 2 >$PARANOID
check "a user saves their own process" as 1000 ptsnap snapshot $idler -o own
check "a user cannot save another's" says 1 'may ptrace' as 1001 ptsnap snapshot $idler -o other
check "a user cannot read the CPUs' traces" says 1 'Permission denied' as 1000 ptsnap snapshot -a -o cpus
check "a user cannot borrow PT" says 1 'as root' as 1000 ptsnap lend -- true
as 1000 ptsnap stop -a
check "a user cannot stop the recording" has_files 2
cp own /out
end $idler

PERF='perf record -q -e intel_pt//u -o lent.data -- true'
# shellcheck disable=SC2086 # a command with its words
check "perf cannot have PT" says 255 'busy|16' $PERF
# shellcheck disable=SC2086
check "perf can borrow PT" ptsnap lend -- $PERF
cp lent.data /out
check "a loan has its command's exit status" says 7 lent: ptsnap lend -- sh -c 'ptsnap status; exit 7'
core after-loan victim crash
check "a borrower may outstay its loan" says 0 'still has PT' ptsnap lend -- \
	sh -c 'perf record -q -e intel_pt//u -o late.data -- sh -c "touch began; sleep 2" >/dev/null 2>&1 &
		until [ -e began ]; do sleep 0.1; done'
check "PT comes back after that" eventually has_files 2

echo 0 >$CPU1
core while-offline victim crash
echo 1 >$CPU1
core after-hotplug taskset 2 victim crash
# The driver of the shared directories does not survive a suspend.
umount /out /rig && rmmod 9pnet_virtio
echo deep >/sys/power/mem_sleep
for cpu in 0 1; do
	(taskset $((1 << cpu)) sh -c 'echo mem >/sys/power/state; exec victim crash' || true) 2>/dev/null
	mv /cores/core "after-suspend$cpu"
done
insmod /drivers/*9pnet_virtio.ko && mount -t 9p -o trans=virtio,msize=512000 out /out
cp after-suspend? /out
check "the memory is what it was at the start" eventually has_memory "$fixed"

check "the recording stops" ptsnap stop -a
check "that frees all its memory" eventually holds_no_memory
core unrecorded victim crash
ptsnap record --machine

echo 3 >$PARANOID
core thousands as 1000 crowd last 2000
insmod /ptsnap_die.ko
taskset 1 bystander &
# By the panic, no record of the bystander's mappings is left.
overwrite_records
sync
taskset 2 sh -c 'echo panic >/sys/module/ptsnap_die/parameters/by'
