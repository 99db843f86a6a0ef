# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# The recorder's behaviour, its limits and its permissions, checked in the guest.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

# A copy of busybox would run its own applet, so the setuid program is ours.
cp /usr/bin/victim /usr/bin/privileged
chmod u+s /usr/bin/privileged

paranoid()
{
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

# start [as UID] COMMAND...: in the background, until it is the victim.  Sets $job.
start()
{
	"$@" &
	job=$!
	eventually is_running $job victim
}

# Before the module

check "record without the module says so" says 1 'not loaded.*modprobe' ptsnap record -- true
check "check without the module says so" says 1 'FIX +module.*not loaded' ptsnap check
check "perf record --detached without the module says so" \
	says 237 'needs the ptsnap module' perf record -e intel_pt//u --detached true
check "cpus= refuses a CPU that cannot exist" says 22 'Invalid' insmod /ptsnap.ko cpus=7
insmod /ptsnap.ko
check "a user is told to mount perffs" says 1 'mount -t perffs' as 1000 ptsnap status
check "perffs mounts" mount -t perffs none $PERFFS
check "plain insmod records nothing" has_files 0
check "check passes, and has nothing for a user of cores to fix" \
	says 0 '^0$' sh -c 'ptsnap check >/scratch/verdict && grep -E "FIX|NOT" /scratch/verdict | wc -l'
check "check asks for kdump once the kernel is recorded" \
	says 0 'FIX +kdump' sh -c 'ptsnap record -a -m 4 && ptsnap check && ptsnap stop -a'
check "check finds a core limit of 0" says 1 'FIX +core limit' sh -c 'ulimit -c 0; ptsnap check'
echo /missing/core >/proc/sys/kernel/core_pattern
check "check finds a pattern that cannot work" says 1 'FIX +core pattern' ptsnap check
echo /cores/core >/proc/sys/kernel/core_pattern

ptsnap check >/dev/null
check "check's trial leaves nothing recorded" has_files 0
check "check works in a recorded process" says 0 'ok +trial' ptsnap record -- ptsnap check
set_parameter budget_mb 0
check "check finds a spent budget" says 1 "FIX +trial.*machine's budget" ptsnap check
set_parameter budget_mb 256
check "check finds that perf has PT" says 0 'FIX +trial +PT is busy' \
	perf record -q -B -e intel_pt//k -a -o busy.data sh -c 'ptsnap check; true'
insmod /ptsnap_vmx.ko
check "check finds that VMX keeps PT from running" says 1 'FIX +trial.*VMX' ptsnap check
ptsnap record -a -m 4
check "check finds that VMX keeps the CPUs' traces still" says 1 'FIX +trial.*VMX' ptsnap check
rmmod ptsnap_vmx
check "check finds that the CPUs' traces grow, and that no process is recorded" \
	says 0 'No process can be recorded' ptsnap check
ptsnap stop -a

# perffs

# in_recorded_shell COMMAND: prints how many files ls then sees.
in_recorded_shell()
{
	sh -c "$1 && /bin/ls $PERFFS >/scratch/listing; wc -l </scratch/listing"
}

check "ls in a shell under ptsnap record sees two files" \
	equal "$(in_recorded_shell 'ptsnap record -p $$')" 2
check "ls in a shell under perf record --detached sees two files" equal "$(in_recorded_shell \
	'perf record -e intel_pt//u --per-thread --detached -p $$ -m 8')" 2
check "perffs files have the documented names" \
	equal "$(grep -cE '^intel_pt:task-[0-9]+:[0-9a-f]{9}\.event$' listing)" 2
check "exited tasks' files are gone" has_files 0
check "exited tasks' memory is freed" holds_no_memory
check "a command's exit status is kept" says 7 '^$' ptsnap record -- sh -c 'exit 7'
check "perf --no-inherit leaves children alone" equal "$(in_recorded_shell \
	'perf record -e intel_pt//u --detached --no-inherit -p $$')" 1
check "perf refuses a filter that children would lose" says 234 'add --no-inherit' \
	perf record -e intel_pt//u --detached --filter 'filter main @ /usr/bin/victim' victim idle

threads_of()
{
	set -- /proc/"$1"/task/*
	echo $#
}

has_threads()
{
	equal "$(threads_of "$1")" "$2"
}

start victim idle 3
eventually has_threads $job 4
ptsnap record -m 8 -p $job
check "an event outlives its creator, one for each thread" has_files 4
check "status counts a process's recorded threads" says 0 'recorded: 4 tasks, 0 CPUs' ptsnap status
check "recording a process again changes nothing" says 0 'recorded already' ptsnap record -p $job
check "CPUs cannot be recorded while tasks are, and record says why" \
	says 1 'recording tasks.*same time' ptsnap record -a
check "perf cannot trace a task that is recorded" \
	says 255 'busy' perf record -e intel_pt//u --per-thread -t $job -o /dev/null true
umount $PERFFS
check "rmmod is refused while events exist" says 1 'unavailable|in use' rmmod ptsnap
mount -t perffs none $PERFFS
check "events survive umount" has_files 4
rm "$PERFFS/intel_pt:task-$job:"*
check "rm of a perffs file destroys its event" has_files 3
check "a task outlives the rm of its perffs file" kill -0 $job
check "no file can be made in perffs" says 1 touch: touch $PERFFS/new
end $job

# read_more_than BYTES DIR: convert the job's perffs file into DIR.
read_more_than()
{
	ptconvert "$PERFFS/intel_pt:task-$job:"* -o "$2" >/dev/null &&
		within $(($1 + 1)) "$(stat -c %s "$2"/*.pt)" 4194304
}

reads_grow()
{
	eventually read_more_than 0 read1 || return
	size=$(stat -c %s read1/*.pt)
	eventually read_more_than "$size" read2 && head -c "$size" read2/*.pt | cmp - read1/*.pt
}

ptsnap record -m 1024 -- sh -c 'while :; do usleep 100000; done' &
job=$!
eventually has_files 1 "task-$job:"
check "reading a file gives a snapshot, and tracing goes on" reads_grow
end $job

snapshot_has_all_threads()
{
	ptsnap snapshot -o live $job && ptconvert live -o live.d >live.log &&
		equal "$(find live.d -name '*.pt' | wc -l)" 3 && grep pause live.log && kill -0 $job
}

start ptsnap record -- victim idle 2
eventually is_blocked_in $job $SYS_PAUSE 3
check "snapshot saves every thread of a live process" snapshot_has_all_threads
end $job

is_churning()
{
	within 16 "$(threads_of "$1")" 500
}

is_stopped()
{
	equal "$(cut -d' ' -f3 /proc/"$1"/task/*/stat | sort -u)" T
}

# Each thread that is alive after the attach must have a file.
misses_no_thread()
{
	start victim churn 4
	eventually is_churning $job && "$@" $job || return
	kill -STOP $job
	eventually is_stopped $job || return
	for task in /proc/"$job"/task/*; do
		has_files 1 "task-${task##*/}:" || return
	done
	within 8 "$(threads_of $job)" 500 && end $job
}

check "record -p takes threads born meanwhile" misses_no_thread ptsnap record -m 1 -p
check "perf record --detached -p takes threads born meanwhile" \
	misses_no_thread perf record -e intel_pt//u --detached -m 1 -p

start ptsnap record -- victim idle
bystander=$job
ptsnap record -- sh -c '(victim idle &); sh -c "victim idle 1; true"; true' 2>/dev/null &
job=$!
eventually has_files 6
ptsnap stop $job
check "stop ends a whole tree, orphans too, and nothing else" has_files 1
check "stop says when there is nothing to stop" says 1 'in no recording' ptsnap stop $job
killall -9 victim
end $job
end $bystander

# CPUs

check "record -a records each CPU" sh -c "ptsnap record -a && ls $PERFFS/intel_pt:cpu-[01]:*"
check "tasks cannot be recorded while CPUs are, and record says why" \
	says 1 'recording CPUs.*same time' ptsnap record -- true

# Decoding with the running kernel is slow here, and vm/survive does it.  With its
# build-id hidden there is no code, so the status is 3.
mount --bind /dev/null /sys/kernel/notes
cpu_is_traced()
{
	taskset 2 victim syscalls 100
	ptconvert "$PERFFS"/intel_pt:cpu-1:* -o cpu.d >/dev/null
	equal $? 3 && cp cpu.d/cpu1.pt before.pt && taskset 2 victim syscalls 100
	ptconvert "$PERFFS"/intel_pt:cpu-1:* -o cpu.d >/dev/null
	[ -s before.pt ] && ! cmp cpu.d/cpu1.pt before.pt
}

echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/devices/system/cpu/cpu1/online
check "a CPU is recorded again after hotplug" eventually cpu_is_traced
# A static key is patched, which the sideband reports with its address.
echo 1 >/proc/sys/kernel/sched_schedstats
ptsnap snapshot -a -o /out/cpu-file
ptsnap stop -a
check "stop -a ends the CPUs' recording" has_files 0
perf record -e intel_pt//k --detached -C 1
check "perf -C records that CPU" equal "$(files) $(files cpu-1:)" "1 1"
rm $PERFFS/*
perf record -e intel_pt// --detached -a -m ,8
check "perf -a records all CPUs" has_files 2 cpu-
rm $PERFFS/*

# Bad requests

for case in not-perf:EBADF not-pt:EINVAL enabled:EINVAL inherited:EINVAL mapped:EINVAL \
	twice:EINVAL odd-size:EINVAL unknown-flag:EINVAL bad-pointer:EFAULT \
	filtered:EOPNOTSUPP stale:ESRCH good:OK; do
	check "the detach ioctl answers ${case#*:} for the case ${case%:*}" \
		equal "$(/usr/bin/misuse "${case%:*}")" "${case#*:}"
done
check "refused detach requests leak no memory" holds_no_memory

# Limits

# fan_out COUNT [as UID]: leaves that many children waiting on descriptor 7.
fan_out()
{
	rm -f release forked
	mkfifo release
	count=$1
	shift
	"$@" ptsnap record -m 4 -- victim fan-out "$count" <release >forked &
	job=$!
	exec 7>release
	eventually test -s forked
}

release()
{
	exec 7>&-
	wait $job
}

# A child with no buffer waits for room, and then runs a child of its own.
children_try_again()
{
	rm -f go
	ptsnap record -m 4 -- sh -c "
		echo 0 >$PARAMETERS/budget_mb
		(echo 256 >$PARAMETERS/budget_mb; ls $PERFFS >/scratch/listing; true)
		true"
	equal "$(wc -l <listing)" 2
}

set_parameter budget_mb 1
fan_out 1000
check "past the budget, 1,000 forks all succeed" equal "$(cat forked)" 1000
check "the machine's budget bounds the number of buffers" within 15 "$(files)" 21
check "status counts the tasks that the budget skipped, with the reason" \
	eventually says 0 "  $((1001 - $(files))) because the machine's budget" ptsnap status
check "record says that the budget is spent" says 1 "budget was spent" ptsnap record -- true
release
check "the budget's memory returns when the tasks exit" holds_no_memory
check "a skipped task's children try again" children_try_again
ptsnap record -- sh -c "echo 0 >$PARAMETERS/budget_mb; victim crash; true" 2>/dev/null
check "a skipped task's core says why it has no trace" says 1 "not recorded: the machine's budget" \
	ptconvert /cores/core
rm /cores/core
set_parameter budget_mb 256

paranoid 2
set_parameter user_budget_mb 1
fan_out 50 as 1000
check "a user's own budget holds" eventually says 0 "because the user's budget" ptsnap status
check "one user's spent budget leaves other users theirs" as 1001 ptsnap record -- true
release
set_parameter user_budget_mb 64
check "perf's limit on locked memory holds" says 1 'ulimit -l' \
	sh -c 'ulimit -l 64; as 1000 ptsnap record -m 1024 -- true'

used_mib()
{
	ptsnap status | sed -n 's/^memory: *\([0-9]*\).*/\1/p'
}

# A shell of user 1000 opens its own perffs file until that is refused, and says how often it could.
open_until_refused()
{
	# shellcheck disable=SC2016 # for the inner shell
	as 1000 ptsnap record -m 64 -- sh -c 'i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done
		set -- "$0"/intel_pt:task-$$:*
		for fd in 3 4 5 6 7 8 9; do
			eval "command exec $fd<$1" 2>/dev/null || break
		done
		ptsnap status >/scratch/status
		echo $((fd - 3))' $PERFFS
}

# The buffers take 0.28 MiB, and each copy 0.26.
set_parameter user_budget_mb 1
check "a user's open perffs files are bounded by their budget" equal "$(open_until_refused)" 2
check "status counts open perffs files" grep 'yours, 0.8 of 1 MiB' status
check "closed perffs files no longer count" holds_no_memory
start as 1000 ptsnap record -m 128 -- victim idle
set_parameter user_budget_mb 0
check "a user whose budget is spent can still take a snapshot" as 1000 ptsnap snapshot -o spent $job
set_parameter user_budget_mb 64
end $job

# in_cgroup NAME COMMAND...
in_cgroup()
{
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"/cgroup/$0/cgroup.procs" && exec "$@"' "$@"
}

mkdir /cgroup
mount -t cgroup2 none /cgroup
mkdir -p /cgroup/limited/inner
echo +memory >/cgroup/cgroup.subtree_control
echo +memory >/cgroup/limited/cgroup.subtree_control
echo 48M >/cgroup/limited/memory.max
rm -f release forked
mkfifo release
in_cgroup limited/inner ptsnap record -- victim fan-out 80 <release >forked &
job=$!
exec 7>release
eventually test -s forked
check "tasks past their cgroup's share are skipped, with the reason" \
	eventually says 0 "because buffers had taken a quarter of the memory cgroup's" ptsnap status
check "a cgroup's buffers take a quarter of its parent's limit, and no more" within 11 "$(used_mib)" 12
check "a full cgroup leaves others their buffers" ptsnap record -- true
release
check "a cgroup's share returns when its tasks exit" eventually in_cgroup limited/inner ptsnap record -- true
echo 1M >/cgroup/limited/memory.max
check "a size given with -m does not shrink to fit a cgroup" \
	says 1 "quarter of the memory cgroup's limit" in_cgroup limited/inner ptsnap record -m 64 -- true
check "a default buffer shrinks to fit a cgroup" eventually in_cgroup limited/inner ptsnap record -- true

# Permissions

paranoid 3
# Upstream takes 3 for 2.
if uname -v | grep -q Debian; then
	check "paranoid 3: a user is refused, and told why" \
		says 1 'paranoid is above 2' as 1000 ptsnap record -- true
	check "paranoid 3: check tells a user beforehand" says 1 'FIX +permissions' as 1000 ptsnap check
else
	check "paranoid 3: a user records their own process" as 1000 ptsnap record -- true
	check "paranoid 3: check says so" equal "$(as 1000 ptsnap check | grep -c '^ok  *permissions')" 1
fi
for level in 2 1; do
	paranoid $level
	check "paranoid $level: a user records their own process" as 1000 ptsnap record -- true
	check "paranoid $level: a user cannot record CPUs" \
		says 1 'may not record CPUs' as 1000 ptsnap record -a
done
for level in 0 -1; do
	paranoid $level
	check "paranoid $level: a user records CPUs" \
		as 1000 sh -c 'ptsnap record -a -m 4 && ptsnap stop -a'
done
paranoid 2
check "paranoid 2: a user cannot trace the kernel" \
	says 243 'paranoid' as 1000 perf record -e intel_pt//k --detached true
check "paranoid 2: a user cannot record another's process" \
	says 1 'may ptrace' as 1000 ptsnap record -p $$

start as 1000 ptsnap record -- victim idle
file=$(echo $PERFFS/*)
check "a perffs file belongs to its creator alone" equal "$(stat -c '%u %a' "$file")" "1000 400"
check "a user can take a snapshot of their own recording" as 1000 ptsnap snapshot -o mine $job
check "a user cannot read another's perffs file" says 1 'denied' as 1001 cat "$file"
check "a user cannot remove another's perffs file" says 1 'not permitted' as 1001 rm -f "$file"
check "a user cannot stop another's recording" says 1 'in no recording' as 1001 ptsnap stop $job
as 1001 ptsnap stop -a
check "a user's stop -a leaves another's recording" has_files 1
check "a user can remove their own perffs file" as 1000 rm -f "$file"
end $job

# after_setuid BUDGET: a user's recorded shell runs a setuid program that forks.
after_setuid()
{
	rm -f release forked
	mkfifo release
	set_parameter user_budget_mb 64
	as 1000 ptsnap record -m 4 -- sh -c 'read -r _; privileged fan-out 3; true' \
		<release >forked &
	job=$!
	exec 7>release
	eventually has_files 1
	set_parameter user_budget_mb "$1"
	echo >&7
	eventually test -s forked
	set_parameter user_budget_mb 64
	has_files 1 && says 0 ' 0 of yours still running' ptsnap status
	set -- $?
	release
	return "$1"
}

check "tracing ends at a setuid exec, for its children too" after_setuid 64
check "tracing ends at a setuid exec also for a task that had no buffer" after_setuid 0
check "an event whose task has since run a setuid program is refused" \
	equal "$(as 1000 misuse stale /usr/bin/privileged >answer; cat answer)" ESRCH
killall privileged

as 1000 ptsnap record -- victim crash 1 2>/dev/null
keep user-core
cp mine /out/user-file
ptsnap record -- as 1000 victim crash 2>/dev/null
keep demoted-core
ptsnap record -- unshare -m victim crash 2>/dev/null
keep contained-core
core undumpable-core ptsnap record -- victim exec-undumpable
core dumpable-core ptsnap record -- victim exec-from-thread
if grep -qw overlay /proc/filesystems || insmod /drivers/overlay; then
	mkdir lower upper work /container
	cp /usr/bin/walk lower
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none /container
	core overlay-core ptsnap record -- /container/walk
fi
perf record -e intel_pt// --detached victim crash 2>/dev/null
check "a trace of the kernel stays out of a core" says 1 'traced in the kernel too' \
	ptconvert /cores/core

# The end

ptsnap record -- victim vfork 600 2>/dev/null &
job=$!
sh -c 'ulimit -c 0; exec ptsnap record -- victim vfork 600' 2>/dev/null &
coreless=$!
check "a vfork parent goes on after its child's core" \
	eventually is_blocked_in $job $SYS_CLOCK_NANOSLEEP 1
check "a vfork parent goes on after its child crashed with no core" \
	eventually is_blocked_in $coreless $SYS_CLOCK_NANOSLEEP 1
rm $PERFFS/*
check "with all events gone, rmmod works, even after a crash in vfork" unload
end $job
end $coreless

insmod /ptsnap.ko cpus=1
check "rmmod undoes cpus=" rmmod ptsnap

# Lockdown cannot be undone.
load
mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
check "under lockdown the kernel is not traced" says 1 'locked down' ptsnap record -a
check "under lockdown a process is traced" ptsnap record -- true
unload
check "under lockdown, record explains an unsigned module" says 1 'mokutil' ptsnap record -- true
check "under lockdown, check explains an unsigned module" \
	says 1 'FIX +module .*mokutil' ptsnap check
check "record --try runs the command when it cannot be recorded" \
	says 7 'runs unrecorded' ptsnap record --try -- sh -c 'exit 7'
