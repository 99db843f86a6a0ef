# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The report on each core of guest.sh, against the programs' source, and against
# eu-stack wherever the stack is sound.

SOURCE=$TOP/tests/programs/crashes
cp "$(command -v gzip)" "$DIR"
sed -n 's/^\t{ "\([a-z-]*\)", .*/\1/p' "$SOURCE"/*.c >"$DIR/scenes"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL"
cd "$DIR" || exit

# guilty SCENE FINDING FRAMES: its one finding is "KIND FUNCTION TAKEN [ACTUAL]".
guilty()
{
	says 0 "^$2\$" reported "$1.core" '.findings[] | .kind, .function, .taken, .actual // empty' &&
		says 0 "(^| )$3 main " frames "$1.core" &&
		equal "$(reported "$1.core" '.fault.check, .missing[]')" registers
}

GARBAGE=0x4141414141414141
check "a smashed stack faults at its RET" \
	guilty smash "corrupt-return parse_header false $GARBAGE" 'parse_header handle_request'
check "a return to unmapped memory" guilty return-unmapped \
	'corrupt-return culprit_overwrites true 0x12345678' '\? culprit_overwrites return_unmapped'
check "a return to another function, which crashes later" guilty return-to-code \
	'corrupt-return culprit_overwrites true 0x[0-9a-f]+' \
	'crash_here secret culprit_overwrites return_to_code'
check "a bad return behind a SIGSEGV handler" guilty return-handled \
	"corrupt-return culprit_overwrites false $GARBAGE" \
	'abort last_words culprit_overwrites return_handled'
check "a return that the stack protector stopped" guilty canary-and-return \
	'corrupt-return culprit_overflows false' '__stack_chk_fail culprit_overflows canary_and_return'
check "an overflow that reached only the canary" guilty canary-only \
	'smashed-canary culprit_overflows false' '__stack_chk_fail culprit_overflows canary_only'
check "a call through a null pointer" \
	guilty call-null 'wild-branch culprit_calls true 0x0' '\? culprit_calls call_null'
check "a call into data" \
	guilty call-data 'wild-branch culprit_calls true 0x[0-9a-f]+' '\? culprit_calls call_data'
check "a call that is not canonical" \
	guilty call-garbage "wild-branch culprit_calls false $GARBAGE" 'culprit_calls call_garbage'
check "a call into a closed library" guilty call-closed \
	'wild-branch culprit_calls_closed true 0x[0-9a-f]+' 'first_library culprit_calls_closed'
check "a wild tail call" guilty jump-unmapped \
	'wild-branch culprit_jumps true 0x12345678' '\? culprit_jumps jump_unmapped'
check "a tail call that is not canonical" \
	guilty jump-garbage "wild-branch culprit_jumps false $GARBAGE" 'culprit_jumps jump_garbage'
check "a wild call by a retpoline" guilty bounce-unmapped \
	'wild-branch culprit_bounces true 0x12345678' '\? culprit_bounces bounce_unmapped'
check "and one that is not canonical" guilty bounce-garbage \
	"wild-branch culprit_bounces false $GARBAGE" 'culprit_bounces bounce_garbage'

# The instruction after the call, as objdump has it.
expects_its_caller()
{
	local after expected

	after=$(objdump -d smash | grep -A 1 'call.*<parse_header>' | sed -n '2s/^ *\([0-9a-f]*\):.*/\1/p')
	expected=$(reported smash.core '.findings[0].expected')
	equal $((expected % 4096)) $((0x$after % 4096))
}

check "gdb cannot unwind the smashed stack" \
	says 0 "^#1  $GARBAGE in \?\?" gdb -q -batch -nx -ex bt smash smash.core
check "the expected address is the one after the call" expects_its_caller
check "a handled fault is shown as the first" equal \
	"$(reported return-handled.core '.first_fault | .function, .instruction')" "culprit_overwrites ret"

# unwinds_as CORE PROGRAM LEAST: eu-stack's return addresses start with ours.  It
# cannot see a function that was left by a tail call.
unwinds_as()
{
	reported "$1" '.streams[0].backtrace[] | select(.inlined or .left_by == "tail-call" | not) | .address' |
		tr ' ' '\n' >"$1.ours"
	eu-stack --core "$1" -e "$2" | awk '/^TID/ && seen++ { exit } /^#/ { print $2 }' |
		sed 's/0x0*/0x/' | head -n "$(wc -l <"$1.ours")" >"$1.theirs"
	within "$3" "$(wc -l <"$1.ours")" 100 && same_lines "$1.ours" "$1.theirs"
}

# innocent SCENE FRAMES: no finding, no gap, and its backtrace starts so.
innocent()
{
	equal "$(reported "$1.core" '.findings[].kind, .missing[], .fault.check')" registers &&
		says 0 "^$2( |\$)" frames "$1.core"
}

check "inlined functions are frames" innocent loop 'crash_here inner_inline outer_inline loop main'
check "abort()" innocent abort '.*raise abort give_up main'
check "a stack overflow" innocent recursion 'recurse overflow_stack main'
check "longjmp() within a recursion" innocent longjmp 'crash_here climb jump_back main'
check "signals" innocent signals 'crash_here crash_in_handler .*raise take_signals main'
check "swapcontext()" innocent swapcontext 'crash_here yield_from_second second_coroutine$'
check "a coroutine that returns" innocent context-ends 'crash_here finish_context main'
check "retpolines" innocent retpolines 'crash_here by_thunk bounce main'
check "a tail call" innocent tail-call 'crash_here crash_by_tail_call main'
check "generated code" innocent generated 'crash_here \? through_generated main'
check "two libraries at one address" innocent reused 'crash_here second_library reuse_addresses main'
check "the vDSO" innocent vdso 'crash_here read_the_clock main'
check "an earlier exec" innocent exec 'crash_here give_up _start$'
check "a 32-bit program" innocent walk32 'crash_here give_up _start$'
check "C++ exceptions" innocent caught 'shop::Shelf<int>::collapse shop::serve main'
check "one that is not caught" innocent uncaught '.*abort .*__cxa_throw .*shop::Shelf<int>::take main'
check "Debian's gzip, killed mid-run" innocent gzip '.*gzip\+0x[0-9a-f]+'
for scene in loop abort longjmp context-ends retpolines tail-call threads; do
	check "eu-stack agrees on $scene" unwinds_as $scene.core crashes 5
done
check "and on the exceptions" unwinds_as caught.core throws 6
check "and on gzip, which is stripped" unwinds_as gzip.core gzip 1

# line_of FILE COMMENT
line_of()
{
	echo "${SOURCE#"$TOP"/}/$1 $(grep -n "/\* $2 \*/" "$SOURCE/$1" | cut -d: -f1)"
}

check "source lines, also of an inlined call" \
	equal "$(reported loop.core '.streams[0].backtrace[:2][] | .file, .line')" \
	"$(line_of main.c 'the fault') $(line_of innocent.c 'the inlined call')"
objcopy --compress-debug-sections crashes deflated
check "and from compressed debug information" \
	says 0 '#0 .* crash_here at main.c' ptconvert report loop.core --elf deflated
check "a whole backtrace says so, and a wrapped one does not" equal \
	"$(reported loop.core '.streams[0].older_frames_unknown') $(reported gzip.core '.streams[0] | .older_frames_unknown or .bytes < 250000')" \
	"false true"
check "a recursion is one frame, with its depth" \
	within 10000 "$(reported recursion.core '.streams[0].backtrace[0].repeats')" 16384
check "a loop is one line" says 0 '^ +first_step\(\); second_step\(\); \[100 times\]$' ptconvert report loop.core
check "threads that do the same share a line" \
	says 0 '^  tid[0-9]+ and 2 more \(crashes\): in a system call, pause < sleep_for_ever' \
	ptconvert report threads.core
check "--tid puts another thread first" says 0 '#1 .* sleep_for_ever at innocent.c' \
	ptconvert report threads.core --tid "$(reported threads.core '.streams[2].tid')"
check "a report fits a screen" within 20 "$(ptconvert report uncaught.core | wc -l)" 45
check "a plain conversion has the finding" says 0 '^corrupt-return: parse_header' ptconvert smash.core -o smash.d

signatures_group_crashes()
{
	equal "$(reported smash.core .signature)" "$(reported smash-again.core .signature)" &&
		equal "$(reported loop.core .signature)" "$(reported loop-again.core .signature)" &&
		equal "$(for scene in smash call-null loop abort longjmp signals vdso caught uncaught; do
			reported $scene.core .signature
		done | sort -u | wc -l)" 9
}

check "a signature is the same in each run, and another for each bug" signatures_group_crashes

# The page held six bytes, then five; only the second can be decoded.
never_the_wrong_code()
{
	equal "$(reported "$1.core" '(.streams[0].gaps | length), .findings[].kind')" 1 &&
		says 0 '^crash_here \? rewrite' frames "$1.core" &&
		equal "$(ptconvert insns "$1.core" --all | grep -cE '000  0x[0-9a-f]+ +push rax')" 1
}

both_libraries_ran()
{
	ptconvert insns reused.core --all | grep -E '^[0-9a-f]+  (first|second)_library ' >reused.starts
	equal "$(wc -l <reused.starts) $(cut -c1-16 reused.starts | uniq | wc -l)" "2 1"
}

check "generated code that was replaced is a gap" never_the_wrong_code rewritten
check "so is code that was overwritten in place" never_the_wrong_code rewritten-in-place
check "each library is decoded in its own time" both_libraries_ran
check "the vDSO comes from the core" says 0 '\[vdso\]  \(in vdso.core\)' ptconvert info vdso.core
check "and has its names" equal \
	"$(ptconvert calls vdso.core --all | grep -cE ' (__vdso_)?clock_gettime\(\)')" 100
