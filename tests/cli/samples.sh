# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What each version of the format has stored must open whole for ever; and the
# same files, damaged, must cost only what is damaged.

# shellcheck disable=SC2317 # these are called by name
check_v1()
{
	check "v1: a perffs file converts whole" converts_whole perffs --all
	# It holds the module's memory and none of the kernel's own.
	check "v1: a vmcore gives its streams" says 3 '2 raw PT streams' ptconvert vmcore -o vmcore.d
}

# Only the first two come with their code.
# shellcheck disable=SC2317
check_v2()
{
	local file

	check "v2: an extract converts whole" converts_whole extract --all
	check "v2: it has its values" equal "$(reported extract .root_cause.function)" crash_here
	for file in handled exited swapped machine oops last-crash; do
		convert $file
		check "v2: $file lacks nothing but code" equal "" \
			"$(reported $file '.missing[] | select(test("was not found|kernel.*code") | not)')"
	done
	cat exited.d/*.pt >exited.pt
	check "v2: a kept fault has its signal" equal "$(reported handled '.first_fault | .signal, .access')" "SIGSEGV 0x10"
	check "v2: exited threads are kept" equal "$(reported exited '[.streams[] | select(.exited)] | length')" 16
	check "v2: a library that was replaced is known" says 0 'libfirst.so' ptconvert info swapped
	check "v2: a whole machine's core has its threads" equal "$(reported machine '.streams[].exited')" "false false true"
	check "v2: the events from before a reboot are all there" equal "$(ptconvert show rebooted 2>/dev/null | wc -l)" 1470
	check "v2: they have their task and format" \
		says 3 'sh-139 .* 5.939492: sched_switch: prev_comm=sh .*next_comm=rcu_preempt' ptconvert show rebooted
	check "v2: a kept oops is one" equal "$(reported oops .cause.kind)" oops
	check "v2: earlier oopses and a stall are kept" equal "$(reported last-crash '.earlier[].cause.kind')" "oops oops stall"
}

for sample in "$TOP"/tests/samples/v*/; do
	version=$(basename "$sample")
	mkdir "$version"
	for file in "$sample"*.xz; do
		xz -dc "$file" >"$version/$(basename "$file" .xz)"
	done
	(
		cd "$version" || exit
		check "$version: a core converts whole" converts_whole core --all
		"check_$version"
		check "$version: every stream is as it was" sha256sum -c "$sample/streams.sha256"
		check "$version: the core's calls are as they were" \
			same_lines <(entered core.d/trace.dat | uniq -c) "$sample/core.calls"
	)
done

cd v1 || exit

from_a_pipe()
{
	xz -dc "$TOP/tests/samples/v1/core.xz" | ptconvert - --all -o piped.d &&
		diff -r piped.d core.d
}

keeps_an_older_output()
{
	mkdir here && cd here && echo older >trace.dat && ptconvert ../core &&
		equal "$(cat trace.dat.old)" older && trace-cmd report >/dev/null
}

check "standard input gives the same files" from_a_pipe
(check "with no -o, ptconvert writes here and keeps an older trace.dat" keeps_an_older_output)

# The stream that a cut core gives is the start of the whole one.
any_cut_is_reported()
{
	local size status partial=0

	for size in 1 63 64 $(seq 200 509 30000) \
		$(seq 4096 20480 $(($(stat -c %s core) - 1))) $(($(stat -c %s core) - 1)); do
		rm -rf short.d
		head -c "$size" core >short
		convert short
		status=$?
		[[ $status == [13] ]] && grep -qE 'cut short|not a dump' short.log &&
			{ [ $status = 1 ] || cmp -n "$(stat -c %s short.d/*.pt)" short.d/*.pt core.d/*.pt; } &&
			partial=$((partial + (status == 3))) && continue
		echo "cut at $size, status $status"
		cat short.log
		return 1
	done
	within 10 $partial 100
}

# The first 50,000 bytes hold CPU 1's notes and ring, but not CPU 0's.  They lack the note of
# where CPU 1 stopped, so its stream runs on a little into older trace.
cut_vmcore_keeps_one_cpu()
{
	head -c 50000 vmcore >half
	says 3 'notes are unreadable: the dump is cut short' ptconvert half -o half.d &&
		cmp -n "$(stat -c %s vmcore.d/cpu1.pt)" {half,vmcore}.d/cpu1.pt && [ ! -e half.d/cpu0.pt ]
}

survives_damage()
{
	local round byte offset

	RANDOM=1
	for round in $(seq 40); do
		cp "$1" damaged
		for _ in 1 2 3; do
			# A subshell would draw other numbers in each run.
			printf -v byte '\\0%o' $((RANDOM % 256))
			offset=$((RANDOM % $2))
			printf '%b' "$byte" | dd of=damaged bs=1 seek=$offset conv=notrunc status=none
		done
		timeout 20 ptconvert damaged -o damaged.d >damaged.log 2>&1
		[[ $? == [013] ]] && continue
		echo "round $round"
		cat damaged.log
		return 1
	done
}

check "a core cut anywhere gives what it has, and says so" any_cut_is_reported
check "a cut vmcore gives the CPU that it still holds, and says so" cut_vmcore_keeps_one_cpu
check "damage to a core's headers never crashes ptconvert" survives_damage core 1200
check "damage to a core's notes never crashes ptconvert" survives_damage core 24000
check "damage to a vmcore never crashes ptconvert" survives_damage vmcore 32768

fifo_is_not_opened()
{
	mkdir -p lonely root/usr/bin && cp core lonely && mkfifo root/usr/bin/walk &&
		says 3 'walk .*was not found; give --sysroot' \
			timeout 20 ptconvert lonely/core --sysroot root -o lonely.d
}

leaves_no_half_file()
{
	says 1 'cannot write full.d/trace.dat: File too large' \
		bash -c 'ulimit -f 32; exec ptconvert core --all -o full.d' &&
		equal "$(find full.d -type f ! -name '*.pt')" ""
}

check "a missing binary is named, and a FIFO in its place is not opened" fifo_is_not_opened
check "a failed write leaves no half file" leaves_no_half_file
check "an output directory that cannot be made is named" \
	says 1 'cannot make the directory core/x' ptconvert core -o core/x
