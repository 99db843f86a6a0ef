# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# perf.data as an input.

# shellcheck source=tests/viewers.sh
. "$TOP/tests/viewers.sh"

# Debian 12's perf refuses the files of a newer one.
RIG_PERF=$(rig_perf)/perf

# The guest's files, for those that were recorded with no build-ids.
mkdir -p root/usr/bin root/bin
cp walk walk32 victim workload root/usr/bin
cp "$(rig_guest_tools)/bin/busybox" root/bin
ln -s /lib /lib64 root
ln -s ../.debug root
CODE=(--sysroot "$PWD/root")

# One copy of the kernel's code serves all of one boot.
for name in everything kernel-samples; do
	mv $name.data data
	mkdir $name.data
	mv data $name.data
	ln -s ../kcore.data/kcore_dir $name.data
done

# decode NAME tid|cpu: into NAME.ours and NAME.perf.
decode()
{
	local for_perf=$1.data

	# perf says that it cannot be relied on to decode a pipe, so it makes a file first.
	if [[ $1 == *pipe ]]; then
		for_perf=$1.file
		"$RIG_PERF" inject -i - -o "$for_perf" <"$1.data" || return
	fi
	our_instructions "$1.data" "${CODE[@]}" >"$1.ours" 2>"$1.log"
	perf_instructions "$RIG_PERF" "$for_perf" "$2" --symfs root >"$1.perf"
}

# as_perf NAME tid|cpu: and with nothing missing.
as_perf()
{
	decode "$@" && same_lines "$1.ours" "$1.perf" && equal "$(cat "$1.log")" ""
}

for name in thread timed-thread no-tsc pipe snapshots thread-samples; do
	check "$name: the instructions are perf's" as_perf $name tid
done
for name in cpu user zstd cpu-pipe filtered cpu-snapshots samples timeless-samples kcore \
	everything kernel-samples; do
	check "$name: the instructions are perf's" as_perf $name cpu
done

# same_owners NAME: it has several threads, and each ran as much as perf says.  perf may give the first
# block after a switch to the task before, as it does a new thread's first two instructions.
same_owners()
{
	local count tid

	perf_instructions "$RIG_PERF" "$1.data" tid --symfs root | cut -d' ' -f1 | uniq -c >owners
	within 3 "$(wc -l <owners)" 3 || return
	while read -r count tid; do
		within $((count - 16)) "$(ptconvert insns "$1.data" "${CODE[@]}" --tid "$tid" --count)" \
			$((count + 16)) || return
	done <owners
}

for name in cpu user timeless-samples; do
	check "$name: the instructions belong to the threads that perf says" same_owners $name
done

# has_records NAME TYPE LEAST
has_records()
{
	within "$3" "$("$RIG_PERF" report -i "$1.data" --stats --itrace=e |
		awk -v type="$2" '$1 == type { print $3; exit }')" 1000000
}

tar -cf kcore.tar kcore.data
check "kcore: an archive of perf's directory has the kernel's code too" \
	same_lines <(ptconvert insns kcore.tar 2>/dev/null) <(ptconvert insns kcore.data 2>/dev/null)
check "kcore: the kernel patched itself while perf recorded" has_records kcore TEXT_POKE 10
check "zstd: perf did compress its sideband" has_records zstd COMPRESSED 1
check "perf's pipe output can be read as it comes" \
	says 0 "^$(wc -l <pipe.perf)\$" sh -c 'cat pipe.data | ptconvert insns - --count --sysroot root'
check "a perf.data with no PT is refused" says 1 'no Intel PT' ptconvert no-pt.data

gaps_in()
{
	ptconvert insns "$1.data" "${CODE[@]}" --all | grep '^\[gap'
}

snapshots_are_joined()
{
	has_records snapshots AUXTRACE 4 &&
		equal "$(gaps_in snapshots)" "[gap: no snapshot holds this part]"
}

# has_in_order FILE PART: each line of PART, with others between.
has_in_order()
{
	awk -v part="$2" 'BEGIN { getline wanted <part }
		$0 == wanted && (getline wanted <part) < 1 { found = 1; exit }
		END { exit !found }' "$1"
}

# Each of its three sorts makes as many calls as the one in the full trace.
early_snapshots_lose_nothing()
{
	local once

	once=$(ptconvert calls thread.data "${CODE[@]}" --all | grep -c ' compare(')
	decode early-snapshots tid && equal "$(gaps_in early-snapshots)" "" &&
		has_in_order early-snapshots.{ours,perf} &&
		within 100 $((once /= 5)) 1000 &&
		equal "$(ptconvert calls early-snapshots.data "${CODE[@]}" --all | grep -c ' compare(')" \
			$((3 * once))
}

# At a loss, perf runs on past its last packet, and we do not.  Where the first one
# falls differs from run to run.
loss_is_a_gap()
{
	local before

	before=$(ptconvert insns lost.data "${CODE[@]}" --all 2>/dev/null |
		awk '/^\[gap/ { lost = 1 } !lost && $1 ~ /^[0-9a-f]+$/ { count++ } END { print count + 0 }')
	within 10000 "$before" 10000000 || return
	says 3 'perf lost trace of tid.*larger -m' ptconvert insns lost.data "${CODE[@]}" --count &&
		grep 'buffer was full' <(gaps_in lost) && decode lost tid &&
		same_lines <(head -n "$before" lost.ours) <(head -n "$before" lost.perf) &&
		tail -n 400 lost.perf | xargs | grep -F "$(tail -n 100 lost.ours | xargs)" >/dev/null
}

check "snapshots that overlap are joined, and the others have a gap" snapshots_are_joined
check "snapshots of a buffer that never filled have all that perf finds, and the rest" \
	early_snapshots_lose_nothing
check "lost trace is a gap, with perf's instructions on both sides" loss_is_a_gap

# samples_follow NAME: from a listing on stdin, each sample's thread, if the last
# function before it is the one that made the system call.
samples_follow()
{
	awk '/sample: syscalls:sys_enter_getpgid/ {
		if (!sub(/.*, tid /, ""))
			sub(/^[^-]*-/, "")
		print last ~ /getpgid/ ? $1 + 0 : "after " last
		next
	}
	/[(+]/ { last = $0 }' | sort >samples.ours
	"$RIG_PERF" script -i "$1.data" --symfs root --itrace=e -F event,tid |
		awk '/getpgid/ { print $1 }' | sort >samples.perf
	same_lines samples.ours samples.perf
}

samples_are_shown()
{
	ptconvert calls "$1.data" "${CODE[@]}" --all | samples_follow "$1" &&
		ptconvert insns "$1.data" "${CODE[@]}" --all | samples_follow "$1" &&
		converts_whole "$1.data" "${CODE[@]}" --all &&
		trace-cmd report -i "$1.data.d/trace.dat" | sort -s -k2,2 | samples_follow "$1"
}

# Tracing stops as the kernel is entered, and the sample is taken there.
samples_are_dumped()
{
	equal "$(ptconvert packets thread-samples.data --all | grep -E '^\[sample| (tip|tnt|fup)' |
		grep -B1 '^\[sample' | grep -c tip.pgd)" 4
}

for name in samples thread-samples timeless-samples; do
	check "$name: each sample follows its calls, in the listings and trace.dat" \
		samples_are_shown $name
done
check "each sample ends its piece of the packet listing" samples_are_dumped

lists_build_ids()
{
	same_lines <(ptconvert info cpu.data --build-ids | sort) \
		<("$RIG_PERF" buildid-list -i cpu.data | grep -v '^ ' | sort)
}

# Only ~/.debug has it, under its build-id.
id_finds_the_program()
{
	mkdir -p elsewhere && cp pipe.data elsewhere && ptconvert info cpu.data --build-ids >ids &&
		says 3 '/usr/bin/workload was not found' ptconvert insns elsewhere/pipe.data --count &&
		says 0 "^$(wc -l <pipe.perf)\$" \
			ptconvert insns elsewhere/pipe.data --count --known-build-ids file://ids
}

check "the build-ids are those that perf lists" lists_build_ids
check "a list from info --build-ids finds the program of a perf.data that has no ids" \
	id_finds_the_program
check "a build-id that is given overrides the file's" \
	says 3 "workload \(build-id 00112233\) was not found" \
	ptconvert insns cpu.data --count --known-build-ids "00112233 /usr/bin/workload"

# Most of it to the first bytes, where the header and the sideband are.
survives_damage()
{
	local file

	python3 - "$1" <<'END' || return
import random, sys
random.seed(1)
for round in range(40):
    data = bytearray(open(sys.argv[1], "rb").read())
    for limit in [4000] * 6 + [len(data)] * 2:
        data[random.randrange(8, limit)] = random.randrange(256)
    open(f"damaged-{round}", "wb").write(data)
END
	for file in damaged-*; do
		timeout 60 ptconvert export --to perf "$file" "${CODE[@]}" -o damaged.d/
		[[ $? == [013] ]] || { echo "$file" && return 1; }
	done
}

check "damage to perf.data never crashes ptconvert" survives_damage samples.data
