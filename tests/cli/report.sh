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
recursion|stack-overflow recurse null null|recurse overflow_stack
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

check "a report on many dumps puts the largest group first" equal \
	"$(ptconvert report call-null smash loop smash-again 2>/dev/null | sed -E 's/ [0-9a-f]{16}//; s/ at .*//' | xargs -d '\n')" \
	"2 dumps with the signature: corrupt-return in parse_header   smash   smash-again 1 dump with the signature: wild-branch in culprit_calls   call-null 1 dump with the signature: SIGSEGV in crash_here   loop"
check "its JSON has each dump's own signature" equal \
	"$(ptconvert report --json smash loop 2>/dev/null | jq -r '.groups[] | .signature, .files[]' | xargs)" \
	"$(reported smash .signature) smash $(reported loop .signature) loop"
check "a dump that cannot be read does not stop the others" \
	says 3 '^1 could not be read' ptconvert report smash missing loop
check "if none can be read, that is a failure" says 1 'missing: .*No such file' ptconvert report missing gone
check "--tid is refused with many dumps" says 2 'within one dump' ptconvert report smash loop --tid 1
cp smash $'a\e[2Jb'
check "a dump's name cannot control the terminal" says 3 'a\\x1b\[2Jb' ptconvert report smash $'a\e[2Jb'

# named_by MAP-TEXT: the name that the generated frame then has.
named_by()
{
	printf '%b' "$1" >map
	ptconvert report --json generated --perf-map map 2>/dev/null | jq -r '.streams[0].backtrace[1].function'
}

code=$(printf %x $(($(reported generated '.streams[0].backtrace[1].address') & ~4095)))
check "a perf map names generated code" equal "$(named_by "$code 40 JS:*hot a.js:1\n")" 'JS:*hot a.js:1'
check "it may be written as a JVM does, and with Windows' line ends" \
	equal "$(named_by "\xef\xbb\xbf0x0000$code 0x0040 int Crash.run()\r\n")" 'int Crash.run()'
check "a later line replaces all that it overlaps" \
	equal "$(named_by "$code 1000 freed\n$code 40 old\n$code 20 new\n")" new
check "code that was freed lends its name to nothing" equal "$(named_by "$code 40 freed\n$code 1 new\n")" null
check "a name in it cannot control the terminal" equal "$(named_by "$code 40 a\033[2Jb")" 'a\x1b[2Jb'
check "a bad line is passed over" equal "$(named_by "$code 40 good\nffffffffffffffff 2 wraps\n$code")" good
check "and is reported" says 3 'map: 2 of its lines are ignored, from line 2' ptconvert report generated --perf-map map
check "calls has the names too" says 3 ' good\(\) \{' ptconvert calls generated --perf-map map
ptconvert extract generated --perf-map map -o named >/dev/null 2>&1
check "an extract keeps them" says 0 '^crash_here good through_generated' frames named
cp map perf-1.map
check "a map of another process is pointed out" \
	says 3 'named for process 1' ptconvert report generated --perf-map perf-1.map
cp map "perf-$(reported generated .cause.tid).map"
check "a map beside the dump needs no option" says 3 '#1 .* good$' ptconvert report generated
check "a file that is no map is refused" says 1 "smash: no line of it is 'START SIZE NAME'" \
	ptconvert report generated --perf-map smash
printf '%s 40 one\r0 1 two\r' "$code" >map
check "a map whose lines do not end is refused" says 1 'map: no line' ptconvert report generated --perf-map map
check "an empty map is pointed out" says 3 '/dev/null is empty' ptconvert report generated --perf-map /dev/null
check "a missing map is refused" says 1 'missing: No such file' ptconvert report generated --perf-map missing

# listed OPTION...: the tree of the stored loop's calls, with its indentation as dots.
listed()
{
	ptconvert calls loop "$@" 2>/dev/null | grep '()' | cut -c36- | sed 's/  /./g; s/().*//' | xargs
}

check "calls --function keeps a function's calls, and what they call" \
	equal "$(listed --function second_step --last 4)" 'second_step .do_nothing second_step .do_nothing'
check "it takes a pattern, and --depth counts from each match" \
	equal "$(listed --function '*_step' --depth 1 --last 3)" 'second_step first_step second_step'
check "a match within a match is kept, whatever the depth" \
	equal "$(listed --function '[ld]o[o_]*' --depth 1 --last 2)" 'loop .do_nothing .do_nothing'
check "--depth alone counts from the outermost call" same_lines \
	<(ptconvert calls loop --all --depth 2 2>/dev/null | cut -c36- | grep '()' | sed 's/().*//') \
	<(ptconvert calls loop --all 2>/dev/null | cut -c36- | grep -E '^(  )?[^ ].*\(\)' | sed 's/().*//')
check "--count counts what is kept" says 3 '^100$' ptconvert calls loop --function first_step --count
check "a pattern that matches nothing is pointed out" \
	says 3 'no call matches absent; --merge' ptconvert calls threads --function absent
check "calls --merge has every thread" equal \
	"$(ptconvert calls threads --merge --all 2>/dev/null | awk '/\(\)/ { print $2 }' | sort -u | wc -l)" 4
for line in "--depth 0" "--function=" "--function a --function b"; do
	# shellcheck disable=SC2086 # a list of words
	check "bad usage: calls $line" says 2 "see 'ptconvert --help'" ptconvert calls loop $line
done
