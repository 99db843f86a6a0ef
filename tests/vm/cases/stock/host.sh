# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# One crash of a machine without the module, in every container, whole and damaged.

# shellcheck source=tests/vmcores.sh
. "$TOP/tests/vmcores.sh"

# Each kernel tries other settings.  makedumpfile's level is the highest that Debian
# 13's gets right there.
case $KERNEL in
5.10)
	# Without -S, a perf that is slow to read makes a true gap.
	perf='-e intel_pt//k -a -S -m 32,256 -o /dev/null' clock=local level=31
	machine=()
	;;
6.1)
	perf='-e intel_pt//u -S -m 8,64' clock=mono level=31
	touch "$DIR/wrap-log"
	machine=(--cpu la57=on --vmcoreinfo)
	;;
6.12)
	# The driver gives a buffer of one page single-range output.
	perf='-e intel_pt/psb_period=0/u --per-thread -S -m 8,1' clock=x86-tsc level=31
	machine=(--vmcoreinfo)
	;;
*)
	perf='-e intel_pt//u --per-thread -m 8,64' clock=local level=17
	touch "$DIR/wrap-log"
	machine=(--cpu la57=on)
	;;
esac
echo "perf record $perf --" >"$DIR/perf-command"
echo $clock >"$DIR/top-clock"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --no-module --kdump --dump elf --dump zlib \
	"${machine[@]}"
cd "$DIR" || exit
makedumpfile=$(rig_makedumpfile)/usr/bin/makedumpfile || exit
found=(--elf loiter)

check "the vmcore converts whole" converts_whole vmcore "${found[@]}"
list_plainly vmcore.d/trace.dat >listing 2>listing.errors
check "trace-cmd reads the trace.dat with no complaint" equal "$(cat listing.errors)" ""
check "KernelShark loads the trace.dat" kshark_agrees vmcore.d/trace.dat
case ${machine[*]} in
*la57*) check "the kernel had five levels of paging" grep -am 1 'l5_enabled)=1' vmcore ;;
esac

# If the top buffer counts ticks, trace-cmd prints every buffer's times with no point.
sed -E 's/( \[[0-9]+\] *[0-9]+)([0-9]{9}: )/\1.\2/' listing >pointed
for file in truth/*.trace; do
	name=$(basename "$file" .trace) ticks=
	case $clock:$name in
	*:tsc | x86-tsc:top | x86-tsc:snapshot) ticks=1 ;;
	esac
	TICKS=$ticks check "the buffer '$name' equals its trace file" \
		same_events pointed "${name#top}" "$file"
done
events=(sys_enter_openat 'opened:.* fd=-100' 9p_client_req 'function: +v9fs_file_open'
	'rcu_utilization: +Start context switch' 'CPU:[01] \[.*DROPPED')
[ "$KERNEL" = 5.10 ] || events+=('left: +who=[0-9]')
for event in "${events[@]}"; do
	check "the event '$event' prints" grep -m 1 -E "$event" listing
done
check "the event formats equal tracefs's" formats_are_exact vmcore.d/trace.dat
check "the printk formats equal tracefs's" strings_are_exact vmcore.d/trace.dat
check "the symbols equal /proc/kallsyms, those of modules and BPF too" \
	symbols_are_exact vmcore.d/trace.dat
check "the guest had a BPF program's symbol to compare" \
	grep -E 'bpf_prog_.*_accept_nothing' truth/kallsyms

ptconvert show vmcore >shown.all

log_is_exact()
{
	sed -n 's/^ *log: .* \([0-9.]*\): log: <\(.\)> /\2 /p' shown.all >ours.log
	sed -nE 's/^<([0-9]+)>\[[ 0-9.]*\] /\1 /p' truth/log |
		awk '{ sub(/^[0-9]+/, $1 % 8); print }' >theirs.log
	# If it has wrapped, what came later has pushed out a few more.
	sed '/^6 the end of the truth$/q' ours.log >ours.earlier
	within $(($(wc -l <theirs.log) - 20)) "$(wc -l <ours.earlier)" "$(wc -l <theirs.log)" &&
		same_lines ours.earlier <(tail -n "$(wc -l <ours.earlier)" theirs.log) &&
		grep '^0 Kernel panic - not syncing: sysrq triggered crash' ours.log
}

# is_between_marks LISTING INSTANCE
is_between_marks()
{
	equal "$(grep -oE "(before|between|after) the (log|marks) of $2" "$1" | cut -d' ' -f1 | xargs)" \
		'before between after'
}

check "the report names the CPU and task that panicked" \
	grep "panicked on CPU 1, in task $(cat truth/panicked)" vmcore.log
check "the log equals dmesg's, and goes on to the panic" log_is_exact
case $clock in
local) name=kept ;;
*) name=${clock#x86-} ;;
esac
check "in trace.dat a line of the log stands between its marks, on '$clock'" \
	is_between_marks listing "$name"
for name in kept mono tsc; do
	check "in show a line of the log stands between the marks of '$name'" \
		is_between_marks shown.all $name
done

check "a trace.dat of version 6 holds the same events" same_in_version_6 vmcore "${found[@]}"
if [ $clock != x86-tsc ]; then
	check "show lists the events of the kernel's trace files" listing_is_exact vmcore
	check "trace-cmd reads the same events from an export to tracefs" \
		export_is_exact vmcore truth/snapshot.trace
fi
check "show --last and --count agree with the whole listing" \
	same_lines <(ptconvert show vmcore --last 7 && ptconvert show vmcore --count) \
	<(tail -n 7 shown.all && grep -cE ' \[[0-9]{3}\] +[0-9.]+: ' shown.all)

address_of()
{
	awk -v name="$1" '$3 == name { print $1 }' truth/kallsyms
}

perf_reaches_the_panic()
{
	perf_steps vmcore 1 | tail -n 2000000 |
		grep -x -e "$(address_of sysrq_handle_crash)" -e "$(address_of panic)" | xargs >reached
	equal "$(cat reached)" "$(address_of sysrq_handle_crash) $(address_of panic)"
}

case $perf in
*' -a '*)
	check "perf decodes its trace of the CPU to the panic" perf_reaches_the_panic
	convert vmcore --all
	check "the calls in perf's trace of the CPU belong to the task that panicked" \
		grep -E "pt: +sh-$(cat truth/panicked) +\[001\].* sysrq_handle_crash\(\) \{" \
		<(trace-cmd report -i vmcore.d/trace.dat)
	convert vmcore "${found[@]}"
	;;
*)
	check "perf's trace of the task ends where it waits, by way of libc and the vDSO" \
		says 0 'look_at_the_clock clock_gettime (__vdso_)?clock_gettime.* wait_for_ever .*pause' \
		echo "$(entered vmcore.d/trace.dat | tail -n 30 | xargs)"
	check "perf's trace of the task belongs to that task" \
		grep -E "pt: +loiter-$(cat truth/loiter) .*wait_for_ever" listing
	;;
esac
[ "$KERNEL" != 7.3 ] || check "perf's trace of the task has each of its 3000 rounds" \
	equal "$(ptconvert vmcore --all "${found[@]}" -o all.d >/dev/null &&
		entered all.d/trace.dat | grep -c look_at_the_clock)" 3000

ftrace_events vmcore.d/trace.dat >events

# It was taken a moment before the panic, with PT running.
has_the_same_events()
{
	convert "$1" --last 1 "${found[@]}"
	same_lines <(ftrace_events "$1.d/trace.dat") events
}

# gives_the_same FILE [OPTION...]
gives_the_same()
{
	rm -rf same.d
	ptconvert "$@" "${found[@]}" -o same.d >/dev/null && diff -r same.d vmcore.d
}

# saved NAME OPTION...
saved()
{
	"$makedumpfile" -d "$level" "${@:2}" vmcore "$1" >/dev/null 2>&1 && gives_the_same "$1"
}

flattened()
{
	"$makedumpfile" -F -d "$level" "${@:2}" vmcore >"$1" 2>/dev/null && gives_the_same "$1"
}

split_in_three()
{
	mkdir parts && "$makedumpfile" -l -d "$level" --split --splitblock-size 1024 vmcore \
		parts/{a,b,c} >/dev/null 2>&1 && gives_the_same parts/b && rm -r parts
}

# packed PROGRAM OPTION...
packed()
{
	"$@" <flat >flat.packed && gives_the_same flat.packed
}

piped()
{
	"$@" <flat | gives_the_same -
}

# spoil FILE PATTERN: overwrite the start of each match.
spoil()
{
	local offset

	LC_ALL=C grep -obUaP "$2" "$1" | cut -d: -f1 | while read -r offset; do
		printf XX | dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
	done
}

check "QEMU's ELF dump has the same events" has_the_same_events live1.elf
check "QEMU's compressed dump has the same events" has_the_same_events live1.zlib
if [[ ${machine[*]} == *vmcoreinfo* ]]; then
	check "QEMU's dump had vmcoreinfo" says 0 VMCOREINFO readelf -n live1.elf
	head -c 4K live1.elf >start && spoil start VMCOREINFO &&
		dd if=start of=live1.elf conv=notrunc status=none
	check "QEMU's dump has the same events with its vmcoreinfo note spoilt" \
		has_the_same_events live1.elf
else
	check "QEMU's dump had no vmcoreinfo" equal "$(readelf -n live1.elf | grep -c VMCOREINFO)" 0
fi
rm -f live1.elf live1.zlib
check "a kdump with lzo gives the same files" saved lzo -l
check "a split kdump gives the same files" split_in_three
check "a kdump with zstd gives the same files" saved zstd -z
# With -E, leaving out zeros would take the part of a PT buffer that was never written.
check "a filtered ELF dump gives the same files" saved elf -E -d $((level - 1))
if [ "${SOAK-}" ]; then
	check "a flattened ELF dump gives the same files" flattened flat -E -d $((level - 1))
	check "a kdump with zlib gives the same files" saved zlib -c
fi
check "a flattened kdump gives the same files" flattened flat -l
if [ "${SOAK-}" ]; then
	check "a flattened kdump as .gz gives the same files" packed gzip -1
	check "a flattened kdump as .xz gives the same files" packed xz -0
	check "a flattened kdump on standard input gives the same files" piped cat
fi
check "a flattened kdump as .zst gives the same files" packed zstd -1
check "a flattened kdump as .lz4 on standard input gives the same files" piped lz4

peak_memory()
{
	python3 -c 'import os, sys
print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)' \
		ptconvert "$1" -o peak.d "${found[@]}" 2>/dev/null | tail -n 1
}

check "ten times the dump takes no more memory" \
	within 1 "$(peak_memory vmcore)" $(($(peak_memory lzo) + 8192))

# loses_only FILE CAUSE LEAST: status 3, the cause, at least that many events and no false one.
loses_only()
{
	says 3 "$2" ptconvert "$1" -o "$1.d" --last 1 || return
	ftrace_events "$1.d/trace.dat" >left
	identities <left >left.ids
	identities <listing | comm -13 - left.ids >false.ids
	equal "$(head false.ids)" "" && within "$3" "$(wc -l <left.ids)" $((total - 1))
}

# The CPU and time of each event.
identities()
{
	grep -vE '^ *(pt|log): ' | grep -oE '\[[0-9]{3}\] *[0-9.]+:' | tr -d ' ' | sort
}

total=$(identities <listing | wc -l)

# The only page of the instance "idle" gets an event that is longer than a page.
spoil_a_page()
{
	local offset

	cp elf spoilt
	LC_ALL=C grep -obUa 'only on one CPU 2' elf | cut -d: -f1 | while read -r offset; do
		printf '\0\0\0\0\0\0\1\0' |
			dd of=spoilt bs=1 seek=$((offset - 20)) conv=notrunc status=none
	done
	loses_only spoilt 'a page of ftrace events: it is corrupt' $((total - 2)) &&
		grep 'only on one CPU 1' left
}

any_cut_is_survived()
{
	local file percent status partial=0

	for file in elf lzo flat flat.packed; do
		for percent in 30 90 ${SOAK:+1 60}; do
			head -c $(($(stat -c %s $file) * percent / 100)) $file >short
			rm -rf short.d
			convert short --last 1 "${found[@]}"
			status=$?
			case $status in
			0) same_lines <(ftrace_events short.d/trace.dat) events ;;
			1) grep -q 'cut short' short.log ;;
			3)
				partial=$((partial + 1))
				grep -q 'cut short' short.log && equal "$(list_plainly short.d/trace.dat |
					identities | comm -23 - all.ids)" ""
				;;
			*) false ;;
			esac && continue
			echo "$file cut at $percent%: status $status" && cat short.log
			return 1
		done
	done
	within 1 $partial 16
}

identities <listing >all.ids
check "a corrupt page costs only its own events" spoil_a_page
check "a dump cut anywhere gives what it has, and says so" any_cut_is_survived
if [ "$KERNEL" = 6.12 ]; then
	PATH=$PATH:/sbin makedumpfile -l -d 31 vmcore filtered >/dev/null 2>&1
	check "Debian 12's makedumpfile is named as the cause of what it drops" \
		loses_only filtered 'filtered out, most likely by a makedumpfile older' 0
	echo "# it left $(wc -l <left.ids) of $total events"
fi

cp elf spoilt
spoil spoilt '\x9f\xeb\x01\x00\x18\x00\x00\x00'
check "with no BTF there is the log, and the advice" \
	says 3 'types are unknown.*--vmlinux' ptconvert spoilt -o spoilt.d
check "--vmlinux makes up for a dump's missing BTF" gives_the_same spoilt --vmlinux truth/btf

# Only a kernel whose vmcoreinfo does not lead to its symbols can lose them so.
if [ "$KERNEL" = 5.10 ]; then
	spoil spoilt '0\x001\x002\x003\x004\x005\x006\x007\x008\x009\x00'
	check "with no symbols, the advice names both options" \
		says 3 'CONFIG_KALLSYMS.*--vmlinux.*--kallsyms' ptconvert spoilt -o spoilt.d
	# As from another boot, and saved on Windows.
	python3 -c 'import sys
for line in sys.stdin:
    address = int(line[:16], 16)
    print("%016x%s\r" % (address - (address >> 63 << 21), line[16:-1]))' \
		<truth/kallsyms >moved.kallsyms
	awk '$3 == "_stext" { sub(/0$/, "8", $1) } 1' truth/kallsyms >wrong.kallsyms
	sed 's/^[0-9a-f]*/0000000000000000/' truth/kallsyms >hidden.kallsyms

	check "--kallsyms makes up for a dump's missing symbols" \
		converts_whole spoilt --vmlinux truth/btf --kallsyms moved.kallsyms
	check "--kallsyms from another boot gives the same events" \
		same_lines <(list_plainly spoilt.d/trace.dat) listing
	check "another kernel's --kallsyms is refused" \
		says 1 'wrong.kallsyms: it is of another kernel' \
		ptconvert spoilt --kallsyms wrong.kallsyms
	check "a --kallsyms with its addresses hidden is refused" \
		says 1 'hidden.kallsyms: .*as root' ptconvert spoilt --kallsyms hidden.kallsyms
fi
rm -f lzo zstd zlib elf flat flat.packed short spoilt filtered
