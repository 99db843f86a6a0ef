# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# ptdump, ptxed and packets: against Intel's own output for real processors, and
# against libipt with no help from us.

for file in core vmcore walk; do
	xz -dc "$TOP/tests/samples/v1/$file.xz" >$file
done
ln -s "$(command -v ptconvert)" ptdump
ln -s "$(command -v ptconvert)" ptxed
convert core
convert vmcore
stream=$(the_stream core.d)
tid=$( basename "$stream" .pt | cut -c4-)

# prints FILE COMMAND...: it succeeds, and its output is the same as FILE.
prints()
{
	"${@:2}" >printed && same_lines printed "$1"
}

real=$SHARED/intel-pt
if [ -d "$real" ]; then
	check "a real stream is listed as by Intel's ptdump" prints "$real/keeper/ptdump-no-pad.txt" \
		ptconvert ptdump --no-pad "$real/keeper/traced_data.bin"
	check "a real stream with CYC packets is listed as by Intel's ptdump" \
		prints "$real/dynamorio/ptdump-no-pad.txt" \
		ptconvert ptdump --no-pad "$real/dynamorio/pt.bin"
	check "a real stream's times are those of Intel's ptdump, to the tick" \
		prints "$real/dynamorio/ptdump-time.txt" \
		ptconvert ptdump --no-pad --time --cpu 6/85/4 --mtc-freq 3 --nom-freq 37 \
		--cpuid-0x15.eax 2 --cpuid-0x15.ebx 308 "$real/dynamorio/pt.bin"
	for known in 0:9980 3:95129; do
		check "a real CPU has as many packets as Intel's ptdump finds: $known" \
			says 0 "^${known#*:}\$" ptconvert packets "$real"/quipper/perf.data* \
			--cpu "${known%:*}" --count
		check "a real CPU's packets keep the rig's rules of order: ${known%:*}" \
			packet_order rules "$real"/quipper/perf.data* --cpu "${known%:*}"
	done
	for name in keeper dynamorio; do
		check "a real stream's packets keep the rig's rules of order: $name" \
			"$TOP/tests/tools/packet-order.py" rules <"$real/$name/ptdump-no-pad.txt"
	done
else
	skip "traces from real processors" "$real is absent; set PTSNAP_DATA"
fi
check "the rules of order refuse a sample whose unit left out MTCs" \
	says 1 'MTC is left out|TSC before' packet_order rules core

# Dumps.

# From ptxed's listing, what plain-libipt prints.
addresses()
{
	"$@" >listing && sed -n 's/^0*\([0-9a-f]\+\)\( .*\)\?$/\1/p' listing
}

# Each instruction is where objdump has one, with the same bytes.
agrees_with_objdump()
{
	objdump -d -w walk | awk -F'\t' 'NF > 2 { gsub(/[ :]/, "", $1); gsub(/ /, "", $2); print $1, $2 }' |
		sort >objdump.bytes
	./ptxed --raw-insn "--core:$tid" core | grep -v '^\[' | cut -c1-61 |
		sed 's/^0*//; s/ /:/; s/ //g; s/:/ /' | sort -u >ptxed.bytes
	within 20 "$(wc -l <ptxed.bytes)" 1000 && equal "$(comm -23 ptxed.bytes objdump.bytes)" ""
}

plain-libipt "$stream" walk >plain
./ptdump "$stream" >all-packets
./ptxed "--core:$tid" core >all-instructions

check "--core:list names a core's thread" prints <(echo "$tid") ./ptdump --core:list core
check "--core:list names a vmcore's CPUs" says 3 '^cpu0 cpu1$' ./ptxed --core:list vmcore
check "a thread's packets are those of its raw stream" \
	prints all-packets ptconvert ptdump "--core:$tid" core
check "a CPU's packets are those of its raw stream" \
	same_lines <(./ptdump --core:cpu1 vmcore 2>/dev/null) <(./ptdump vmcore.d/cpu1.pt)
# The sample was recorded with an MTC every 2^3 crystal ticks, each of which is 100 of the TSC.
./ptdump --time --mtc-freq 3 --cpuid-0x15.eax 1 --cpuid-0x15.ebx 100 "$stream" >timed-packets
check "ptdump --time takes the clocks from a core" \
	prints timed-packets ./ptdump --time "--core:$tid" core
check "ptdump --time puts two MTCs in a row 800 ticks apart" \
	says 0 '^87ab79080 87ab793a0$' echo "$(sed -n 's/.* mtc .* tsc  0*//p' timed-packets | head -n 2 | xargs)"
check "ptdump --time says that a raw stream lacks its clocks" \
	says 0 'error updating time: bad configuration' \
	./ptdump --time --quiet "$stream"
check "a flag of ptdump overrides the core's clocks" \
	says 0 'error updating time: bad configuration' \
	./ptdump --time --quiet --cpuid-0x15.eax 0 "--core:$tid" core

for decoder in block insn; do
	check "the $decoder decoder runs what libipt alone does" prints plain \
		addresses ptconvert ptxed --$decoder-decoder --check "--core:$tid" core
done
check "ptxed --stat counts as many instructions as libipt" \
	says 0 "^insn: $(wc -l <plain)\\.\$" ./ptxed -q --stat "--core:$tid" core
check "the bytes of ptxed's instructions are objdump's" agrees_with_objdump
check "ptxed's last instruction is the one before the fault" prints \
	<(printf '%s\n' '0000000000401111  mov eax, 0x0' '[disabled]') tail -n 2 all-instructions

read -r offset address < <(readelf -lW walk | awk '$1 == "LOAD" && $8 == "E" { print $2, $3 }')
xz -0 -c core >core.xz
for line in "--core-pt:$tid core --elf core" "--elf ./core --core-pt:$tid core" \
	"--core-pt:$tid core --elf walk" "--pt $stream --elf core" "--pt $stream --elf core.xz" \
	"--pt $stream --elf walk:0x400000" "--pt $stream --raw walk:$offset:$address"; do
	# shellcheck disable=SC2086 # a list of words
	check "the listing is the same from ptxed $line" prints all-instructions ./ptxed $line
done
check "--core-pt: takes no code from the core" \
	says 3 'code that was not given; add that with --elf' \
	./ptxed "--core-pt:$tid" core
check "--elf FILE:BASE moves the file's code" \
	says 3 'no memory mapped' ./ptxed --pt "$stream" --elf walk:0x800000
check "ptxed --verbose lists the segments of --elf" \
	says 0 "^walk: offset=0x1000 size=.* vaddr=0x401000\\.\$" \
	./ptxed -v -q --pt "$stream" --elf walk

mkdir lonely && cp core lonely
check "ptxed names a core's missing program" says 3 'walk .*was not found' \
	./ptxed "--core:$tid" lonely/core
check "ptxed --elf supplies a core's missing program" \
	prints all-instructions ./ptxed "--core:$tid" lonely/core --elf walk
check "ptxed --sysroot finds a core's missing program" \
	prints all-instructions ./ptxed --sysroot . "--core:$tid" lonely/core

# ptconvert packets.

check "packets shows the last 100" prints <(tail -n 100 all-packets) ptconvert packets core
check "packets --last N shows the last N" \
	prints <(tail -n 3000 all-packets) ptconvert packets core --last 3000
check "packets --all shows all" prints all-packets ptconvert packets core --all --tid "$tid"
check "packets --count says how many there are" \
	prints <(wc -l <all-packets) ptconvert packets core --count
check "packets --cpu shows that CPU's" \
	same_lines <(ptconvert packets vmcore --cpu 1 --all 2>/dev/null) \
	<(./ptdump vmcore.d/cpu1.pt)

# The packet after a PSB becomes no packet at all.
damage_is_marked()
{
	local at

	at=$(LC_ALL=C grep -obUaP '(\x02\x82){8}' core | cut -d: -f1 | head -n 1)
	cp core damaged && printf '\2\1' | dd of=damaged bs=1 seek=$((at + 16)) conv=notrunc status=none
	says 3 'damaged: its trace is damaged' ptconvert packets damaged --count &&
		says 3 'damaged: its trace is damaged' ptconvert packets damaged --all || return
	ptconvert packets damaged --all | grep -A1 '^\[' | cut -d' ' -f2- >marked
	same_lines marked <(printf '%s\n' 'error decoding packet: unknown opcode]' ' psb')
}

check "packets marks damage, and goes on at the next PSB" damage_is_marked

# Raw streams.

# PSB, MODE.Exec, a FUP of 0x1000 and PSBEND.
header()
{
	printf '\x02\x82%.0s' {1..8}
	printf '\x99\x01\x7d\x00\x10\x00\x00\x00\x00\x02\x23'
}

# Erratum BDM70: that FUP came although tracing starts only at this TIP.PGE.
{ header && printf '\x31\x00\x10\x01'; } >bdm70.pt
printf '\x0f\x05' >syscall.bin
# Erratum SKL014: a direct jump out of a filter's range gives a TIP.PGD with no address.
{ header && printf '\x01'; } >skl014.pt
printf '\xeb\x7e' >jump.bin

check "BDM70 is allowed for when the model is not known" says 0 '1000  syscall' \
	./ptxed --pt bdm70.pt --raw syscall.bin:0x1000
check "BDM70 is not allowed for under --cpu none" \
	says 3 'error' ./ptxed --cpu none --pt bdm70.pt --raw syscall.bin:0x1000
check "ptdump marks an unknown model" \
	says 0 '^\[0: failed to determine errata' ./ptdump --cpu 0/0 bdm70.pt
check "SKL014 is allowed for, given the filters and the model" prints \
	<(printf '%s\n' '0000000000001000  jmp 0x1080' '[disabled]') \
	./ptxed --pt skl014.pt --raw jump.bin:0x1000 --cpu 6/78 --filter:addr2_cfg 1 \
	--filter:addr2_a 0x1000 --filter:addr2_b 0x103f
check "SKL014's trace does not decode without the filters" \
	says 3 'no memory mapped' ./ptxed --pt skl014.pt --raw jump.bin:0x1000 --cpu 6/78
check "a range and --no-sync give just those packets" prints \
	<(echo '0000000000000000  9901                              mode.exec  cs.l') \
	./ptdump --no-sync --raw bdm70.pt:16-0x12
check "ptdump reads a stream from a pipe" prints all-packets ./ptdump - < <(cat "$stream")
cp "$stream" 'a:b.pt'
check "ptdump takes a colon as part of a file's name" prints all-packets ./ptdump a:b.pt

: >empty
mkfifo fifo
while IFS='|' read -r status line pattern; do
	# shellcheck disable=SC2086 # a list of words
	check "refused: $line" says "$status" "$pattern" timeout 20 ptconvert $line </dev/null
done <<END
2|ptdump --quiet|give a trace.*see 'ptconvert ptdump --help'
2|ptdump --att a|no flag --att
2|ptdump --sb:time a|--sb:time is not supported
2|ptxed --pevent:primary b --pt a|--pevent:primary is not supported
2|ptxed --block:keep-tcal-on-ovf --pt a|--block:keep-tcal-on-ovf is not supported
2|ptdump --time --tcal a|not both
2|ptdump a b|one trace, not b
2|ptdump a:8-8|range in a:8-8 is empty
2|ptdump --mtc-freq 16 a|--mtc-freq takes a number up to 0xf
2|ptdump --cpu 6 a|--cpu takes
2|ptxed --pt --att|must follow --pt
2|ptxed core|core must follow --pt
2|ptxed --pt a --raw b|--raw takes FILE:BASE
2|ptxed --pt a --filter:addr4_a 1|filters are 0 to 3
2|ptxed --core:$tid core --elf vmcore|one dump
1|ptdump missing|missing: No such file
1|ptdump empty|empty: an empty file
1|ptdump walk|walk: it has no PSB
1|ptdump core|core: a dump, not a raw stream
1|ptdump bdm70.pt:4096|give a range inside it
1|ptdump --core:1 core|core: it has no trace of 1; --core:list
1|ptxed --pt bdm70.pt --elf jump.bin|jump.bin: not an ELF file
1|ptxed --pt bdm70.pt --elf fifo|fifo: not a regular file
1|ptxed --pt bdm70.pt --raw jump.bin:8:0x1000|jump.bin: it has no code at offset 0x8
1|packets core --tid 1|no trace of thread 1
END

check "ptxed reports a full disk" says 1 'cannot write to standard output' \
	sh -c "./ptxed --core:$tid core >/dev/full"

every_flag_is_in_the_manual()
{
	local flag count=0

	for flag in $({ ./ptdump --help && ./ptxed --help; } | awk '/^  --/ { print $1 }'); do
		grep -qF -- "\`$flag" "$TOP/Documentation/intel.md" || { echo "$flag" && return 1; }
		count=$((count + 1))
	done
	within 40 $count 100
}

check "ptconvert --help lists ptxed" says 0 '^  ptxed  ' ptconvert --help
check "intel.md has every flag of ptdump and ptxed" every_flag_is_in_the_manual
