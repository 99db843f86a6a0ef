# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The report on stored crashes, with no guest.  What each must say follows from its source in
# tests/programs/crashes.  They lack the C library; vm/report has the crashes that need it.

tar -xf "$TOP/tests/samples/crashes.tar.xz"
GARBAGE=0x4141414141414141

# has_verdict CRASH FINDING FRAMES: the finding is "KIND FUNCTION TAKEN ACTUAL", or empty.
has_verdict()
{
	says 0 "^$2\$" reported "$1" '.findings[] | .kind, .function, .taken, .actual' &&
		says 0 "^$3( |\$)" frames "$1" && equal "$(reported "$1" .fault.check)" registers
}

while IFS='|' read -r crash finding backtrace; do
	verdict=${finding%% *}
	check "the stored crash '$crash' has its backtrace, and the finding ${verdict:-none}" \
		has_verdict "$crash" "$finding" "$backtrace"
done <<END
smash|corrupt-return parse_header false $GARBAGE|parse_header
return-unmapped|corrupt-return culprit_overwrites true 0x12345678|\\? culprit_overwrites return_unmapped
return-to-code|corrupt-return culprit_overwrites true 0x[0-9a-f]+|crash_here secret culprit_overwrites
call-null|wild-branch culprit_calls true 0x0|\\? culprit_calls call_null
call-data|wild-branch culprit_calls true 0x[0-9a-f]+|\\? culprit_calls call_data
call-garbage|wild-branch culprit_calls false $GARBAGE|culprit_calls call_garbage
call-closed|wild-branch culprit_calls_closed true 0x[0-9a-f]+|first_library culprit_calls_closed
jump-unmapped|wild-branch culprit_jumps true 0x12345678|\\? culprit_jumps jump_unmapped
jump-garbage|wild-branch culprit_jumps false $GARBAGE|culprit_jumps jump_garbage
bounce-unmapped|wild-branch culprit_bounces true 0x12345678|\\? culprit_bounces bounce_unmapped
bounce-garbage|wild-branch culprit_bounces false $GARBAGE|culprit_bounces bounce_garbage
loop||crash_here inner_inline outer_inline loop
recursion||recurse overflow_stack
longjmp||crash_here climb
signals||crash_here crash_in_handler
context-ends||crash_here finish_context
retpolines||crash_here by_thunk bounce
tail-call||crash_here crash_by_tail_call main
generated||crash_here \\? through_generated
reused||crash_here second_library
rewritten||crash_here \\? rewrite
rewritten-in-place||crash_here \\? rewrite
threads||crash_here with_threads
END

check "a stored loop is one line of the last calls" \
	says 3 '^ +first_step\(\); second_step\(\); \[100 times\]$' ptconvert report loop
check "two stored runs of one bug have one signature" \
	equal "$(reported smash '.signature')" "$(reported smash-again '.signature | strings')"
check "six stored bugs have six signatures" equal "$(for crash in smash call-null loop longjmp signals reused; do
	reported $crash .signature
done | sort -u | wc -l)" 6
