# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Each way for a kernel to die, by each way to capture it.  A cell is a directory, DEATH.CAPTURE, that
# holds a dump; one boot may fill two.  Judging needs nothing but that directory.

# shellcheck disable=SC2034 # for whoever sources this
DEATHS='panic oops interrupt bug overflow pointer nmi lockup spinner two hotplug'
# shellcheck disable=SC2034
BOOTS='kdump post-notifiers hypervisor no-probes kdump-no-probes'

# make_cells DEATH BOOT: in the current directory.  Prints their names.
make_cells()
{
	local dir=$1.$2 line="death=$1" options=(--memory 192 --dump elf)

	case $2 in
	post-notifiers) line+=' crash_kexec_post_notifiers' ;;&
	*no-probes) line+=' probes=0' ;;&
	no-probes) line+=' hang=1' ;;
	hypervisor) options+=(--vmcoreinfo) ;;
	kdump* | post-notifiers)
		line+=' crashkernel=160M'
		# With less, KASLR sometimes leaves no room for that.
		options=(--memory 512 --kdump)
		;;
	esac
	rm -rf "$dir"
	"$TOP/tests/vm/run" --kernel "$KERNEL" --bare "${options[@]}" --append "$line" \
		--expect 'BUG: (kernel NULL|unable to|.*stack guard|soft lockup)' \
		"$CASE/guest.sh" "$dir" >&2 || return

	if [ -e "$dir/live1.elf" ]; then
		mkdir -p "$1.hung"
		cp "$dir"/{symbols,console.log} "$1.hung"
		mv "$dir/live1.elf" "$1.hung/vmcore"
		echo "$1.hung"
	fi
	[ ! -e "$dir/panic.elf" ] || mv "$dir/panic.elf" "$dir/vmcore"
	[ ! -e "$dir/vmcore" ] || echo "$dir"
}

# bytes_after FUNCTION SYMBOLS STREAM: how much trace follows its last packet.
bytes_after()
{
	local range

	# The module's last function ends, at the latest, where its page does.
	range=$(awk -v name="$1" '
		start && !end { end = $1 }
		$3 == name { start = $1 }
		END { print start, end ? end : substr(start, 1, 13) "fff" }' "$2")
	# shellcheck disable=SC2086 # two words
	bytes-after "$3" $range
}

# python_on_report FILE EXPRESSION [OPTION...]: Python on the report's JSON, which is "r".
python_on_report()
{
	ptconvert report "$1" --json "${@:3}" 2>/dev/null |
		python3 -c "import json, sys; r = json.load(sys.stdin); print($2)"
}

# blames FILE FUNCTION [OPTION...]
blames()
{
	equal "$(python_on_report "$1" 'r["fault"]["function"]' "${@:3}")" "$2"
}

# What must have stopped the crashing CPU's trace.
expected_stop()
{
	case $1 in
	*.hung) echo none ;;
	# An oops has a notifier of its own, which comes before kdump.
	oops.kdump-no* | interrupt.kdump-no* | bug.kdump-no* | overflow.kdump-no* | pointer.kdump-no*)
		echo notifier
		;;
	*.kdump-no-probes) echo kdump ;;
	*.no-probes) echo notifier ;;
	*) echo probe ;;
	esac
}

others_read()
{
	local info=()

	says 0 NT_PRSTATUS readelf -n "$1/vmcore" || return
	case $1 in
	*.hypervisor | *.hung | *.no-probes) mend_qemu_dump "$1/vmcore" ;;
	esac
	# Where QEMU had no device for it, makedumpfile does not search for vmcoreinfo.
	if ! readelf -n "$1/vmcore" | grep VMCOREINFO >/dev/null; then
		LC_ALL=C grep -azm 1 '^OSRELEASE=[0-9]' "$1/vmcore" | tr -d '\0' >"$1/vmcoreinfo"
		info=(-i "$1/vmcoreinfo")
	fi
	makedumpfile -f "${info[@]}" --dump-dmesg "$1/vmcore" "$1/dmesg" && grep -q ptsnap_die "$1/dmesg"
}

# judge_cell CELL: also adds a line to ./table.
judge_cell()
{
	local culprit=die_by_${1%.*} function cpu stop source bytes

	read -r function cpu stop source < <(python_on_report "$1/vmcore" \
		'r["fault"]["function"], r["streams"][0]["cpu"], r["streams"][0]["stop"],
		"log" if r["fault"]["check"] == "log" else "trace"')
	ptconvert "$1/vmcore" -o "$1/out" --last 1 >"$1/log" 2>&1
	bytes=$(bytes_after "$culprit" "$1/symbols" "$1/out/cpu$cpu.pt") || bytes=all
	rm -rf "$1/out"
	echo "$1 $function $source $stop $bytes" >>table

	check "$1: the report names $culprit" equal "$function" "$culprit"
	[[ $1 != overflow.* ]] || check "$1: it is found to be a stack overflow" equal \
		"$(python_on_report "$1/vmcore" '*(f["kind"] + " " + f["function"] for f in r["findings"])')" \
		"stack-overflow $culprit"
	# Of two CPUs that panic at once, either one's NMI may beat the other's probe.
	[[ $1 != two.* || $stop != nmi ]] || stop=probe
	check "$1: the report says what stopped the trace" equal "$stop" "$(expected_stop "$1")"
	# With no probe, the wait for a CPU that will not stop overwrites the whole trace.
	[[ $1 =~ ^(spinner|two)\.(hung|no-probes)$ ]] ||
		check "$1: the fault is found in the trace, not only in the log" \
			equal "$source" trace
	check "$1: other tools read the dump" others_read "$1"
	if [ "$stop" = probe ] && [ "$culprit" != die_by_lockup ]; then
		# An NMI prints two lines before it panics, at a cost that depends on the console.
		set -- "$1" 8
		[ "$culprit" != die_by_nmi ] || set -- "$1" 16
		check "$1: at most $2 KB of history is overwritten" within 1 "$bytes" "${2}000"
	fi
}

# same_as_extract FILE [OPTION...]: the options are not given for the extract.
same_as_extract()
{
	local form

	ptconvert extract "$@" -o "$1.extract"
	for form in --all --json; do
		same_lines <(valueless_report $form "$1.extract") <(valueless_report $form "$@") || return
	done
	convert "$@"
	convert "$1.extract"
	diff -r "$1.d" "$1.extract.d"
}
