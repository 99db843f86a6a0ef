# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the tests that run on the host: other people's readers, and filters that
# bring their output to one form.  Set TOP to the checkout, then source this.

# shellcheck source=tests/lib.sh
. "$TOP/tests/lib.sh"

export LC_ALL=C.UTF-8
# The tests ask no server for symbols.
unset DEBUGINFOD_URLS
PATH=$TOP/build:$TOP/build/tests/tools:$PATH
# shellcheck disable=SC2034 # for the scripts that source this
PROGRAMS=$TOP/build/tests/programs SHARED=${PTSNAP_DATA:-$TOP/../shared/data}

# boot DIR SCRIPT [RUN-OPTION...]: run a guest's half of a test.  DIR gets the
# test programs first.
boot()
{
	cp "$PROGRAMS"/* "$TOP/tests/lib.sh" "$TOP/tests/vm/guest/guest.sh" "$1"
	"$TOP/tests/vm/run" "${@:3}" "$2" "$1"
	set -- $?
	check "the guest ran to its end with no warning" equal "$1" 0
	[ "$1" != 125 ] || exit
}

# For a guest whose kernel is not traced.  Emulating the mitigations makes each entry to the
# kernel slower, and they show only in a trace of the kernel.
# shellcheck disable=SC2034 # for the scripts that source this
QUICK_KERNEL=(--append mitigations=off)

# convert FILE [OPTION...]: into FILE.d, with stdout and stderr in FILE.log.
convert()
{
	ptconvert "$@" -o "$1.d" >"$1.log" 2>&1
}

# converts_whole FILE [OPTION...]
converts_whole()
{
	convert "$@" && return
	cat "$1.log"
	return 1
}

# reported FILE FILTER: what jq picks from its report, on one line.
reported()
{
	[ -e "$1.json" ] || ptconvert report --json "$1" >"$1.json" 2>/dev/null
	jq -r "[($2) | tostring] | join(\" \")" "$1.json"
}

# frames FILE: the functions of its backtrace, innermost first.
frames()
{
	reported "$1" '.streams[0].backtrace[] | .function // "?"'
}

# agrees_with_gdb CORE PROGRAM [LOST]: on the callers in every thread, of which gdb may lose its way
# in so many; see tests/tools/gdb-frames.py.  Separate debug files would only make gdb slow.
agrees_with_gdb()
{
	reported "$1" . >/dev/null
	REPORT=$1.json says 0 "^[1-9][0-9]* frames agree, and gdb lost its way in ${3:-0} threads" \
		gdb -q -batch -nx -iex 'set debug-file-directory /nonexistent' -iex 'set solib-search-path .' \
		-x "$TOP/tests/tools/gdb-frames.py" "$2" "$1"
}

# has_logged_frames FILE HEADLINE [OPTION...]: the report has, in order, each function that
# console.log is sure of in the backtrace after the last such headline.
has_logged_frames()
{
	tr -d '\r' <console.log | sed 's/^\[[^]]*\] //' | awk -v headline="$2" '
		$0 ~ headline { count = 0; reading = 1 }
		/^RIP: 0033|<\/TASK>/ { reading = 0 }
		reading && sub(/^(RIP: 0010:| )/, "") && sub(/\+0x.*/, "") && !/^\?/ { names[count++] = $0 }
		END { for (i = 0; i < count; i++) print names[i] }' >"$1.logged"
	ptconvert report --json "$1" "${@:3}" 2>/dev/null |
		jq -r '.streams[0].backtrace[] | select(.left_by != "tail-call") | .function' >"$1.ours"
	same_lines "$1.ours" "$1.logged"
}

# instructions FILE [OPTION...]: the address of each, as single-step prints them.
instructions()
{
	ptconvert insns --all "$@" |
		LC_ALL=C awk '/^[0-9a-f]+  / { sub(/^0+/, "", $1); print $1; next } { print }'
}

# ends_as_stepped LISTING [LEAST]: it is the end of walk's single-step, and at least so long.
ends_as_stepped()
{
	local count steps=$TOP/build/tests/walk.steps

	count=$(wc -l <"$1")
	within "${2:-1}" "$count" "$(wc -l <"$steps")" && same_lines "$1" <(tail -n "$count" "$steps")
}

# ran FILE PATTERN [OPTION...]: its calls that match, in order, with repeats counted.
ran()
{
	ptconvert calls --all "$1" "${@:3}" 2>/dev/null | sed -nE "s/.* ($2)\(\)( \{|;)$/\1/p" |
		uniq -c | awk '{ print $1 == 1 ? $2 : $1 "*" $2 }' | xargs
}

# keeps_the_fault FILE: with the way to it, in the report, the listing and trace.dat.
keeps_the_fault()
{
	equal "$(reported "$1" '.first_fault | .function, .check, .signal, .access, .registers.rax')" \
		"fatal_fault registers SIGSEGV 0x10 0x10" &&
		says 0 'fatal_fault serve' frames "$1" &&
		says 0 'lead_up' reported "$1" '.streams[0].last_calls[].functions[]' &&
		equal "$(ran "$1" 'serve|lead_up|fatal_fault')" "serve lead_up fatal_fault" &&
		converts_whole "$1" --all && entered "$1.d/trace.dat" | grep -x lead_up
}

has_its_crash()
{
	equal "$(reported "$1" '.fault.function, .fault.check')" "crash_here registers"
}

# stepped_but_for_gaps LISTING PERCENT GAPS [STEPS]: each run of instructions between two gaps is a run
# of walk's single-step, they are in order, and they hold that much of it.  It has at least GAPS gaps.
stepped_but_for_gaps()
{
	python3 -c 'import re, sys
steps = "\n" + open(sys.argv[4]).read()
runs = re.split(r"\[gap.*\n", open(sys.argv[1]).read())
at = 0
for run in runs:
    at = steps.index("\n" + run, at) + len(run)
percent = sum(map(len, runs)) * 100 // len(steps)
print(len(runs), "runs hold", percent, "%")
assert len(runs) > int(sys.argv[3]) and percent >= int(sys.argv[2])' \
		"$1" "$2" "$3" "${4:-$TOP/build/tests/walk.steps}"
}

# graph DAT [CPU]: its function graph, for one CPU or all.
graph()
{
	trace-cmd report -i "$1" | LC_ALL=C grep -E " \[0*${2:-[0-9]+}\] .* funcgraph_"
}

# entered DAT [CPU]: the name of each function that its graph enters.
entered()
{
	graph "$@" | LC_ALL=C sed -n 's/.*funcgraph_entry:.*|  *\([^ ]*\)()\( {\|;\)$/\1/p'
}

# open_calls DAT CPU: the functions that had not returned in its last task, outermost first.
open_calls()
{
	graph "$@" | awk -F'|' '
		{
			match($1, /-[0-9]+ +\[/)
			task = substr($1, RSTART + 1) + 0
			match($2, /^ */)
			depth = RLENGTH / 2
			if (sub(/\(\) \{$/, "", $2))
				stack[task, depth++] = substr($2, RLENGTH + 1)
		}
		END {
			for (i = 1; i < depth; i++)
				printf "%s%s", stack[task, i], i + 1 < depth ? " " : "\n"
		}'
}

# events_of INSTANCE: from a "trace" file or from "trace-cmd report -t", each
# event of that instance as "CPU TIME TASK-PID".  The time is in microseconds,
# rounded as the kernel rounds it, unless TICKS is set.
events_of()
{
	awk -v wanted="$1" -v ticks="${TICKS-}" '
		/^#/ || /^cpus=/ { next }
		/CPU:[0-9]+ \[.*DROPPED\]/ {
			# The next event is of this instance, but does not say so.
			carried = $1 ~ /:$/ ? $1 : ""
			next
		}
		match($0, / +\[[0-9][0-9][0-9]\]/) {
			task = substr($0, 1, RSTART - 1)
			cpu = substr($0, RSTART + RLENGTH - 4, 3)
			rest = substr($0, RSTART + RLENGTH)
			instance = carried
			carried = ""
			if (match(task, /^ *[a-z_]+: /)) {
				instance = $1
				task = substr(task, RLENGTH + 1)
			}
			if (instance != (wanted ? wanted ":" : ""))
				next
			sub(/^ +/, "", task)
			match(rest, /[0-9][0-9.]+: /)
			split(substr(rest, RSTART, RLENGTH - 2), time, ".")
			if (ticks)
				print cpu, time[1] time[2], task
			else if (length(time[2]) > 6)
				printf "%s %.0f %s\n", cpu, time[1] * 1e6 + int((time[2] + 500) / 1000), task
			else
				printf "%s %.0f %s\n", cpu, time[1] * 1e6 + time[2], task
		}' | sort -s -k1,1
}

# same_events REPORT INSTANCE TRACE-FILE
same_events()
{
	events_of "$2" <"$1" >"$3.ours"
	events_of '' <"$3" >"$3.theirs"
	same_lines "$3.ours" "$3.theirs"
}

# kshark_agrees DAT: KernelShark loads as many events as trace-cmd does.
kshark_agrees()
{
	local count

	count=$(trace-cmd report -R -i "$1" | LC_ALL=C grep -cE ' \[[0-9]+\] *[0-9.]+: ')
	within 1 "$count" 100000000 &&
		within "$count" "$(kshark-load "$1" | tail -n 1)" $((count + 8))
}

# the_stream DIR: its only .pt file.
the_stream()
{
	local streams=("$1"/*.pt)

	[ ${#streams[@]} = 1 ] && echo "${streams[0]}"
}

# unpack_samples: those of format version 1, into the current directory.
unpack_samples()
{
	local sample

	for sample in "$TOP"/tests/samples/v1/*.xz; do
		xz -dc "$sample" >"$(basename "$sample" .xz)"
	done
}

forge()
{
	"$TOP/tests/tools/forge.py" "$@"
}

redump()
{
	"$TOP/tests/tools/redump.py" "$@"
}

# trace_seed: an input for tests/fuzz/trace.c, with most kinds of branch and of packet.
trace_seed()
{
	local psb=02820282028202820282028202820282

	{
		# The model; then jnz 0; call 9; jmp *%rax; jz c; nop; ret; syscall; call *%rax; vmresume;
		# call 1009; ret
		printf '%-512s' 4e75fee802000000ffe0740190c30f05ffd00f01c3e8f00f0000c3 | tr ' ' 0
		echo $psb 1900100000000000 02730000000000 02031800 9901 3d0000 0223 56 5901 2d0d00 01 \
			310f00 1b 2d0900 0e 3d1100 02130100 2d0b00 02f3 3d1100 0243010000000000 2d0000 \
			0243000000000000 2d0000 02a30300000000009922 3d0000 2d0000 $psb 3d1400 0223 0e 2d0000
	} | tr -d ' \n' | tr a-f A-F | basenc --base16 -d
}

# paging_seeds: an input for tests/fuzz/paging.c of each architecture, into the current directory.
paging_seeds()
{
	printf '%s\n' 'SYMBOL(init_top_pgt)=ffffffff80000000' 'NUMBER(pgtable_l5_enabled)=1' >x86
	printf '%s\n' PAGESIZE=16384 'NUMBER(VA_BITS)=52' 'NUMBER(TCR_EL1_T1SZ)=0x11' \
		'NUMBER(kimage_voffset)=0xffffc00080000000' 'NUMBER(PHYS_OFFSET)=0' \
		'SYMBOL('{_stext,swapper_pg_dir}')=ffffc00080000000' >arm64
	printf '%s\n' PAGESIZE=65536 'SYMBOL('{mmu_psize_defs,swapper_pg_dir}')=c000000000000000' >ppc64
	# An address, and an entry that leads to a table in either byte order
	printf '\0\0\0\0\0\0\xf0\xff\xff\x83\0\0\0\0\0\0\x09' | tee -a x86 arm64 ppc64 >/dev/null
}

# filter_seed: an input for tests/fuzz/filter.c, which crosses between the modes.
filter_seed()
{
	printf '\0'
	trace_seed | tail -c +257
	printf '\x16\x6d\0\0\0\x81\xff\xff\x0e\x6d\0\x10\0\0\0\0\x0e'
}

# packed_seeds: a small file of each kind that holds a dump, into the current directory.
packed_seeds()
{
	local samples=$TOP/tests/samples/v1 part

	xz -dc "$samples/perffs.xz" >perffs
	zstd --long=31 <perffs | redump apport CoreDump 1000 >report
	cp "$samples/walk.xz" .
	tar -Scf tar perffs walk.xz
	zip -q perffs.zip perffs
	bsdtar --format newc -cf cpio report
	bsdtar --format 7zip -cf 7z perffs
	for part in 0 1; do
		xz -dc "$samples/vmcore.xz" | redump kdump Unknown '' $part 2 >part$part
	done
	tar -cf split part0 part1
	rm walk.xz perffs part0
}

# packet_order rules|describe|spans FILE [OPTION...]: see tests/tools/packet-order.py.
packet_order()
{
	"$TOP/tests/tools/packet-order.py" "$1" < <(ptconvert packets --all "${@:2}" 2>/dev/null)
}

# perf_steps FILE CPU: the address of each instruction, as perf decodes that CPU's trace.
# libipt cannot follow the returns of a kernel's retpolines.
perf_steps()
{
	if [ ! -e "$1.perf" ]; then
		HOME=$PWD ptconvert export --to perf "$1" -o "$1.perf" >&2
		HOME=$PWD perf script -f -i "$1.perf" --itrace=i0nse -F cpu,ip >"$1.perf-steps"
	fi
	# perf's own --cpu drops some of that CPU's instructions.
	awk -v cpu="$(printf '[%03d]' "$2")" '$1 == cpu { print $2 } /error/ && $0 ~ " cpu '"$2"' "' \
		"$1.perf-steps"
}

# mend_qemu_dump FILE: QEMU 7.2 puts section headers first, and makedumpfile looks for the
# program headers there, whatever the ELF header says.
mend_qemu_dump()
{
	python3 -c 'import struct, sys
with open(sys.argv[1], "r+b") as file:
    start = bytearray(file.read(4096))
    table, count = struct.unpack_from("<Q16xH", start, 32)
    start[64:64 + 56 * count] = start[table:table + 56 * count]
    struct.pack_into("<QQIHHHHHH", start, 32, 64, 0, 0, 64, 56, count, 0, 0, 0)
    file.seek(0)
    file.write(start)' "$1"
}

# gdb_seed: a packet of each kind that the gdb server answers, one on each line.
gdb_seed()
{
	printf '%s\n' qSupported QStartNoAckMode '?' qC qOffsets Hg1 Hc-1 T1 g m401000,40 \
		qXfer:{threads,auxv,features,exec-file,libraries-svr4}:read::0,100 qGetTLSAddr:1,0,1000 \
		Z0,401100,1 Z2,404000,8 bs bc s c z2,404000,8 P0=00 M0,1:00 \
		"qRcmd,$(printf 'last-write 0x404000 8' | od -An -v -tx1 | tr -d ' \n')" D
}

# valueless_report OPTION...: a report without the program's data, which a plain extract lacks.
valueless_report()
{
	if [[ " $* " == *' --json '* ]]; then
		ptconvert report "$@" | jq 'del(.root_cause, .no_root_cause, .abort.message)'
	else
		ptconvert report "$@" | sed '1 { /[Rr]oot cause/ { :more; N; /\n$/d; b more } }'
	fi
}
