# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The report on each core of guest.sh, against the programs' source, and against
# gdb wherever the stack is sound.

SOURCE=$TOP/tests/programs/crashes
cp "$(command -v gzip)" "$DIR"
sed -n 's/^\t{ "\([a-z-]*\)", .*/\1/p' "$SOURCE"/*.c >"$DIR/scenes"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}"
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
check "a return to unmapped memory is a corrupt return" guilty return-unmapped \
	'corrupt-return culprit_overwrites true 0x12345678' '\? culprit_overwrites return_unmapped'
check "a return to another function, which crashes later, is a corrupt return" \
	guilty return-to-code \
	'corrupt-return culprit_overwrites true 0x[0-9a-f]+' \
	'crash_here secret culprit_overwrites return_to_code'
check "a corrupt return is found behind a SIGSEGV handler" guilty return-handled \
	"corrupt-return culprit_overwrites false $GARBAGE" \
	'abort last_words culprit_overwrites return_handled'
check "a corrupt return that the stack protector stopped is found" guilty canary-and-return \
	'corrupt-return culprit_overflows false' '__stack_chk_fail culprit_overflows canary_and_return'
check "an overflow that reached only the canary is a smashed canary" guilty canary-only \
	'smashed-canary culprit_overflows false' '__stack_chk_fail culprit_overflows canary_only'
check "a call through a null pointer is a wild branch" \
	guilty call-null 'wild-branch culprit_calls true 0x0' '\? culprit_calls call_null'
check "a call into data is a wild branch" \
	guilty call-data 'wild-branch culprit_calls true 0x[0-9a-f]+' '\? culprit_calls call_data'
check "a call to a non-canonical address is a wild branch" \
	guilty call-garbage "wild-branch culprit_calls false $GARBAGE" 'culprit_calls call_garbage'
check "a call into a closed library is a wild branch" guilty call-closed \
	'wild-branch culprit_calls_closed true 0x[0-9a-f]+' 'first_library culprit_calls_closed'
check "a tail call to unmapped memory is a wild branch" guilty jump-unmapped \
	'wild-branch culprit_jumps true 0x12345678' '\? culprit_jumps jump_unmapped'
check "a tail call to a non-canonical address is a wild branch" \
	guilty jump-garbage "wild-branch culprit_jumps false $GARBAGE" 'culprit_jumps jump_garbage'
check "a retpoline's call to unmapped memory is a wild branch" guilty bounce-unmapped \
	'wild-branch culprit_bounces true 0x12345678' '\? culprit_bounces bounce_unmapped'
check "a retpoline's call to a non-canonical address is a wild branch" guilty bounce-garbage \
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
check "a corrupt return's expected address is the one after the call" expects_its_caller
check "a fault that a handler caught is shown as the first fault" equal \
	"$(reported return-handled.core '.first_fault | .function, .instruction')" "culprit_overwrites ret"

# innocent SCENE FRAMES: no finding, no gap, and its backtrace starts so.
innocent()
{
	equal "$(reported "$1.core" '.findings[].kind, .missing[], .fault.check')" registers &&
		says 0 "^$2( |\$)" frames "$1.core"
}

check "inlined functions are frames" innocent loop 'crash_here inner_inline outer_inline loop main'
check "abort() has its backtrace and no finding" innocent abort '.*raise abort give_up main'
check "longjmp() within a recursion leaves the true backtrace" \
	innocent longjmp 'crash_here climb jump_back main'
check "signal handlers leave the true backtrace" \
	innocent signals 'crash_here crash_in_handler .*raise take_signals main'
check "swapcontext() leaves the coroutine's backtrace" \
	innocent swapcontext 'crash_here yield_from_second second_coroutine$'
check "a coroutine that returns leaves the true backtrace" \
	innocent context-ends 'crash_here finish_context main'
check "retpolines leave the true backtrace" innocent retpolines 'crash_here by_thunk bounce main'
check "a function that was left by a tail call is in the backtrace" \
	innocent tail-call 'crash_here crash_by_tail_call main'
check "generated code is an unnamed frame of the backtrace" \
	innocent generated 'crash_here \? through_generated main'
check "of two libraries at one address, the backtrace has the later" \
	innocent reused 'crash_here second_library reuse_addresses main'
check "calls into the vDSO leave the true backtrace" innocent vdso 'crash_here read_the_clock main'
check "a backtrace has no frame from before an exec" innocent exec 'crash_here give_up _start$'
check "a 32-bit program has its backtrace and no finding" \
	innocent walk32 'crash_here give_up _start$'
check "caught C++ exceptions leave the true backtrace" \
	innocent caught 'shop::Shelf<int>::collapse shop::serve main'
check "an uncaught C++ exception has its throw in the backtrace" \
	says 0 'abort .*__cxa_throw .*shop::Shelf<int>::take main' frames uncaught.core
check "Debian's gzip, killed mid-run, has a backtrace and no finding" \
	innocent gzip '.*gzip\+0x[0-9a-f]+'
check "a wrapped ring is completed from the stack, and each frame says where it is from" equal \
	"$(reported wrapped.core '.streams[0] | (.backtrace[:4][] | .function, .from), .older_frames_unknown')" \
	"crash_here trace event_loop trace serve stack main stack false"
check "a larger buffer adds the tail call that the stack lacks" \
	innocent wrapped-large 'crash_here event_loop start_loop serve main'
check "a signal that its handler raises again leaves the frames at the fault" \
	innocent reraise 'crash_here fault_within reraise main'
check "a lazily bound tail call in a handler drops no frame" \
	innocent lazy-handler 'crash_here fault_within lazy_handler main'
check "a function that makes a lazily bound tail call is in the backtrace" \
	innocent lazy-tail '[^ ]*strlen[^ ]* measure lazy_tail main'
check "a thread with no trace has the frames of its stack" says 0 '^0 crash_here stack first_worker stack$' \
	reported untraced.core '.streams[0] | .bytes, (.backtrace[:2][] | .function, .from)'
check "its first fault is found behind a handler, and not the handler's abort()" \
	equal "$(reported untraced-handled.core '.first_fault.function, .abort')" "crash_here null"
check "the report says that such a thread has no trace" \
	says 3 '^There is no trace of tid' ptconvert report untraced.core

# All but the guilty scenes have a sound stack.  gdb has no frames to compare in generated code.
for scene in $(sed -n 's/^\t{ "\([a-z-]*\)", .*/\1/p' "$SOURCE"/{innocent,code,stories,locks}.c) \
	{wrapped,mutual,assert,deadlock}-small wrapped-large loop-again untraced{,-other,-handled}; do
	case $scene in
	hijack) ;;
	generated | rewritten*) check "gdb has the same callers in $scene" agrees_with_gdb "$scene.core" crashes 1 ;;
	exec) check "gdb has the same callers in $scene" agrees_with_gdb exec.core walk ;;
	*) check "gdb has the same callers in $scene" agrees_with_gdb "$scene.core" crashes ;;
	esac
done
for scene in caught uncaught rethrow noexcept future two-futures async terminate; do
	check "gdb has the same callers in $scene" agrees_with_gdb $scene.core throws
done
check "gdb has the same callers in gzip, which is stripped" agrees_with_gdb gzip.core gzip
check "gdb has the same callers in a 32-bit program" agrees_with_gdb walk32.core walk32

# line_of FILE COMMENT
line_of()
{
	echo "${SOURCE#"$TOP"/}/$1 $(grep -n "/\* $2 \*/" "$SOURCE/$1" | cut -d: -f1)"
}

check "frames have their source lines, also an inlined call's" \
	equal "$(reported loop.core '.streams[0].backtrace[:2][] | .file, .line')" \
	"$(line_of main.c 'the fault') $(line_of innocent.c 'the inlined call')"
objcopy --compress-debug-sections crashes deflated
check "source lines are read from compressed debug information" \
	says 0 '#0 .* crash_here at main.c' ptconvert report loop.core --elf deflated
check "the backtrace of a whole trace says that no frame is unknown" \
	equal "$(reported loop.core '.streams[0].older_frames_unknown')" false
check "the backtrace of a wrapped ring and a smashed stack says that older frames are unknown" \
	equal "$(reported hijack.core '.streams[0].older_frames_unknown')" true
check "a recursion is one frame, with its depth" \
	within 10000 "$(reported recursion.core '.streams[0].backtrace[0].repeats')" 16384
check "a loop is one line of the last calls" \
	says 0 '^ +first_step\(\); second_step\(\); \[100 times\]$' ptconvert report loop.core
check "threads that do the same share a line" \
	says 0 '^  tid[0-9]+ and 2 more \(crashes\): in a system call, pause < sleep_for_ever at innocent.c:[0-9]+$' \
	ptconvert report threads.core
ptconvert report threads.core --tid "$(reported threads.core '.streams[2].tid')" >bystander
check "--tid puts another thread first" grep '#1 .* sleep_for_ever at innocent.c' bystander
check "a thread that did not crash has no fault, and no frame is unknown below its first" \
	equal "$(grep -cE 'Fault|unknown' bystander) $(grep -c 'not the one that crashed' bystander)" "0 1"
check "its report has the signature of the crash" grep "$(reported threads.core .signature)" bystander
check "a report fits a screen" within 20 "$(ptconvert report uncaught.core | wc -l)" 45
check "a plain conversion has the finding" says 0 '^corrupt-return: parse_header' ptconvert smash.core -o smash.d

# shellcheck source=tests/vm/cases/report/findings.sh
. "$CASE/findings.sh"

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
check "generated code that was overwritten in place is a gap" \
	never_the_wrong_code rewritten-in-place
check "two libraries at one address are each decoded in their own time" both_libraries_ran
check "the vDSO comes from the core" says 0 '\[vdso\]  \(in vdso.core\)' ptconvert info vdso.core
check "the vDSO's functions have their names" equal \
	"$(ptconvert calls vdso.core --all | grep -cE ' (__vdso_)?clock_gettime\(\)')" 100
