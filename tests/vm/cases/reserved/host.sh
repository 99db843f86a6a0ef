# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A guest with no kdump panics, reboots, and explains its own crash.

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$TOP/tests/vm/cases/deaths/cells.sh"
# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"

# crash NAME PARAMETERS COMMAND-LINE [RUN-OPTION...]: leaves us in its directory.
crash()
{
	mkdir "$DIR/$1" && cd "$DIR/$1" || exit
	echo "$2" >parameters
	[ "$1" != small ] || touch thorough
	[ "$1" != large ] || script_of crashes.md 'With no kdump' >example
	boot . "$CASE/guest.sh" --kernel "$KERNEL" --memory 512 --reboot --expect 'BUG: (kernel NULL|KASAN: null-ptr-deref in die_by)' \
		--append "reboot=panic_warm memmap=32M\$0x10000000 $3" "${@:4}"

	check "$1: readelf reads last-crash" says 0 PTSNAP readelf -n last-crash
	check "$1: last-crash has the end of the log" \
		grep 'Kernel panic - not syncing' <(ptconvert show last-crash 2>&1)
}

decodes_whole()
{
	says 0 '#1 .* start_dying' ptconvert report last-crash --kallsyms kallsyms
}

# With all of the code, it needs only symbols; here they are the next boot's.
check_whole()
{
	check "$1: on another machine last-crash decodes with no gap" decodes_whole
	check "$1: on another machine the report names the function" \
		blames last-crash die_by_oops --kallsyms kallsyms
}

in_a_small_region()
{
	crash small 'mem_address=0x10000000 mem_size=1M' ''
	check "small: the guest names the function that failed, from the trace" \
		grep 'Fault: die_by_oops.*: mov ' report
	check "small: the report says that its symbols are the running kernel's" \
		grep 'symbols are read from the running' report
	check "small: the report says that missing code is the running kernel's" \
		grep 'code that it lacks is read from the running kernel' report
	check "small: the running kernel's code leads to no false finding" \
		equal "$(grep -c corrupt-return: report)" 0
	check "small: on another machine, ptconvert says what last-crash lacks" \
		says 3 "lacks the kernel's code and symbols" ptconvert last-crash -o last-crash.d
	check "small: damage to reserved memory is reported" \
		says 3 'checksum|not notes' ptconvert scribbled -o scribbled.d
	check "small: damage to one CPU's trace leaves the other's whole" \
		cmp {last-crash,scribbled}.d/cpu0.pt
}

by_device_tree()
{
	local vmlinux

	vmlinux=$(rig_kernel debug)/build/vmlinux
	dtc -o "$DIR/example.dtb" "$TOP/dts/example.dts"
	crash tree '' '' --qemu -dtb --qemu "$DIR/example.dtb"
	check_whole tree

	# Cut it where the kernel's own text begins.
	head -c "$(grep -obUaP '\x0d\0\x54\x50PTSNAP\0\0(?s:.{16})\0\0\0\x81\xff{4}' last-crash |
		sed -n '1s/:.*//p')" last-crash >shorter
	check "--vmlinux supplies missing code, and ptconvert says so" \
		says 3 'code that it lacks is read from --vmlinux' ptconvert shorter -o shorter.d --vmlinux "$vmlinux"
	check "with --vmlinux, the report names the function" \
		blames shorter die_by_oops --vmlinux "$vmlinux"
	check "with --vmlinux, the report has no false finding" \
		equal "$(python_on_report shorter 'r["findings"]' --vmlinux "$vmlinux")" '[]'
	check "another kernel's --vmlinux is refused" \
		says 1 'another kernel' ptconvert shorter -o shorter.d --vmlinux "$PROGRAMS/walk"
}

if [ "$KERNEL" = debug ]; then
	LC_ALL=C by_device_tree
	return
fi
in_a_small_region
[ "${SOAK-}" ] || return 0

crash large 'mem_address=0x10000000 mem_size=32M' ''
check_whole large
crash no-probes 'mem_address=0x10000000 mem_size=32M' probes=0
check "no-probes: the panic notifier alone saves the crash" \
	blames last-crash die_by_oops --kallsyms kallsyms
if [ "$KERNEL" != 6.1 ]; then
	# The kernel puts it in the same place only if it is in the same place itself.
	crash named mem_name=ptsnap 'nokaslr reserve_mem=32M:32M:ptsnap'
	check_whole named
fi
