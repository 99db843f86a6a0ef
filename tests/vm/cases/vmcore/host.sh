# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A real kdump of a panic, judged against what the live kernel said.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --kdump
cd "$DIR" || exit

check "readelf shows the PTSNAP note" says 0 'PTSNAP .*0x50540001' readelf -n vmcore
check "the vmcore converts whole" converts_whole vmcore --all
trace-cmd report -t -i vmcore.d/trace.dat >listing 2>listing.errors
check "trace-cmd reads the trace.dat with no complaint" equal "$(cat listing.errors)" ""
check "KernelShark loads the trace.dat" kshark_agrees vmcore.d/trace.dat

check "the wrapped top buffer equals its trace file" same_events listing '' top.trace
TICKS=1 check "a partly read instance on the TSC equals its trace file" \
	same_events listing tsc tsc.trace
check "lost events are marked" grep -E '^ *CPU:[01] \[.*DROPPED' listing
for event in sched_switch sys_enter_openat 'opened:.* fd=-100' 9p_client_req 'a mark from mask 2'; do
	check "the event '$event' prints" grep -m 1 -E "$event" listing
done

convert live --last 1
check "the live snapshot has each CPU's PT" test -s live.d/cpu0.pt -a -s live.d/cpu1.pt
check "the live snapshot has our instance's events" \
	says 0 'sched_process_exec: +filename=/usr/bin/ptsnap' trace-cmd report -i live.d/trace.dat
check "our instance goes on recording after a snapshot, into the vmcore" \
	grep -E '^ *ptsnap: .*filename=/usr/bin/victim' listing

format_is_exact()
{
	trace-cmd dump --events -i vmcore.d/trace.dat |
		sed -n '/^name: sched_switch$/,/^print fmt/p' >ours.format
	same_lines ours.format sched_switch.format
}

check "an event's format equals tracefs's" format_is_exact

# The guest listed its symbols before it loaded the module, since tracing makes that slow.
offset=$(nm "$(rig_module "$KERNEL")/ptsnap.ko" | awk '$3 == "stop_this_unit" { print $1 }')
printf '%x t stop_this_unit\n' $(($(<module-base) + 0x$offset)) >>kallsyms

address_of()
{
	awk -v name="$1" '$2 ~ /[tT]/ && $3 == name { print $1 }' kallsyms
}

# perf arrives at the panic and soon after at our stop.
# That is some 300 instructions, but a timer tick between the two adds over 10,000.
ends_at_the_panic()
{
	perf_steps vmcore 1 >cpu1.steps
	! grep -E 'error|overflow' cpu1.steps || return
	tail -n 100000 cpu1.steps >cpu1.end
	equal "$(grep -x -e "$(address_of sysrq_handle_crash)" -e "$(address_of panic)" \
		-e "$(address_of stop_this_unit)" cpu1.end | xargs)" \
		"$(address_of sysrq_handle_crash) $(address_of panic) $(address_of stop_this_unit)"
}

other_cpu_ends_at_the_nmi()
{
	perf_steps vmcore 0 >cpu0.steps
	! grep -E 'error|overflow' cpu0.steps &&
		tail -n 200 cpu0.steps | grep -x "$(address_of stop_this_unit)"
}

check "the unit orders a kernel's packets as processors do" packet_order rules vmcore --cpu 1
check "perf decodes the crashing CPU's stream to the panic" ends_at_the_panic
check "perf decodes the other CPU's stream to our NMI" other_cpu_ends_at_the_nmi
check "the graph's open calls are the way to the panic" \
	says 0 'do_syscall_64 .*vfs_write .*write_sysrq_trigger .*sysrq_handle_crash panic ' \
	open_calls vmcore.d/trace.dat 1
check "the calls on the way to the panic belong to the task that panicked" \
	grep -E "^ *pt: +sh-$(cat panicked) +\[001\].* sysrq_handle_crash\(\) \{" listing
check "ptconvert prints the calls on the way to the panic" \
	grep -A 3 'sysrq_handle_crash() {' vmcore.log

# printed COMMAND...: the numbers that gdb prints.  The registers' names are gdb's.
printed()
{
	ptconvert gdb vmcore -- -nx -batch "${@/#/-ex=}" 2>&1 | sed -n 's/^[$][0-9]* = //p' | xargs
}

# A system call's struct pt_regs, of 168 bytes, ends at the top of its stack, or with FRED 16 below.
# shellcheck disable=SC2016
goes_back_to_the_write()
{
	says 0 '^2 [01]6? 2$' printed "break *0x$(address_of write_sysrq_trigger)" reverse-continue 'print $rdx' \
		"break *0x$(address_of do_syscall_64)" reverse-continue \
		'print -((long)$sp + 8 + 168) & 0x3fff' 'print ((long *)$sp)[1 + 12]'
}

# shellcheck disable=SC2016
other_cpu_has_a_stack()
{
	says 0 '^1$' printed "break *0x$(address_of asm_exc_nmi)" reverse-continue reverse-stepi 'print (long)$sp < 0'
}

check "gdb goes back from the panic to its system call, with the stack and the count of bytes" goes_back_to_the_write
check "the other CPU has a stack pointer before our NMI" other_cpu_has_a_stack

# For each call that both saw: ftrace's time less PT's for the reading of the
# clock, the same less PT's for the call, PT's for the return less ftrace's, and
# whether they agree on the task.
pair_times()
{
	trace-cmd report -t -R -i vmcore.d/trace.dat | awk '
		function nanoseconds(text, parts) {
			split(text, parts, /[.:]/)
			return parts[1] * 1e9 + parts[2]
		}
		{ cpu = $3; time = nanoseconds($4) }
		/funcgraph_entry.*=trace_clock_local/ && !((cpu, m[cpu]) in clock) {
			clock[cpu, m[cpu]] = time
		}
		!/=__do_sys_getppid/ { next }
		$1 == "timing:" { seen[cpu, ++n[cpu]] = time; task[cpu, n[cpu]] = $2 }
		$5 == "funcgraph_entry:" { entry[cpu, ++m[cpu]] = time; by[cpu, m[cpu]] = $2 }
		$5 == "funcgraph_exit:" { leave[cpu, m[cpu]] = time }
		END {
			for (cpu in m)
				for (i = 0; i < m[cpu]; i++) {
					a = cpu SUBSEP (n[cpu] - i)
					b = cpu SUBSEP (m[cpu] - i)
					printf "%.0f %.0f %.0f %d\n", seen[a] - clock[b],
						seen[a] - entry[b], leave[b] - seen[a],
						task[a] == by[b]
				}
		}'
}

pair_times | sort -n >pairs
median=$(awk '{ gap[NR] = $1 } END { print gap[int(NR / 2)] }' pairs)
echo "# $(wc -l <pairs) calls; ftrace's time less PT's: median $median ns," \
	"from $(head -n 1 pairs | cut -d' ' -f1) to $(tail -n 1 pairs | cut -d' ' -f1)"
check "PT and ftrace both saw each of 200 calls" within 200 "$(wc -l <pairs)" 210
check "each ftrace time lies between PT's times for the call and its return" \
	equal "$(awk '$2 < 0 || $3 < 0' pairs)" ""
check "no ftrace time lies before PT's time for the call that read the clock" \
	equal "$(awk '$1 < 0' pairs)" ""
check "PT and ftrace give each call to the same task" equal "$(awk '!$4' pairs)" ""

filtered_is_the_same()
{
	converts_whole filtered --all && diff -r filtered.d vmcore.d
}

filtered_keeps_the_streams()
{
	convert filtered
	cmp filtered.d/cpu0.pt vmcore.d/cpu0.pt && cmp filtered.d/cpu1.pt vmcore.d/cpu1.pt &&
		! grep "the module's notes" filtered.log
}

# Debian 12's makedumpfile is older than 6.12, and damages its dumps.
[ "$KERNEL" = 7.3 ] || PATH=$PATH:/sbin makedumpfile -l -d 31 vmcore filtered >/dev/null 2>&1
case $KERNEL in
6.1) check "makedumpfile -d 31 loses nothing" filtered_is_the_same ;;
6.12)
	check "a makedumpfile that is too old loses no PT" filtered_keeps_the_streams
	check "a makedumpfile that is too old is named as the cause of what it loses" \
		grep 'filtered out, most likely by a makedumpfile older' filtered.log
	;;
esac

# No kernel is loaded below 16 MiB.  cli/samples cuts a vmcore where some trace is left.
head -c 8M vmcore >short
check "a vmcore that is cut before its kernel is refused as cut short" \
	says 1 'short: .*cut short' ptconvert short -o short.d
rm -f short filtered
