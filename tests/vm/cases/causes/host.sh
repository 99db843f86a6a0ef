# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The root cause of each scene of tests/programs/causes, and of one in the kernel.

# shellcheck source=tests/vm/cases/causes/verdict.sh
. "$CASE/verdict.sh"
crash_in "$DIR" freed_elsewhere causes causes-objects
cd "$DIR" || exit

for program in causes causes-objects; do
	for scene in $("./$program"); do
		if [ -n "$(guilty_lines "$scene")" ]; then
			check "$scene: the guilty line is named" equal "$(verdict "$scene" "$program-$scene.core")" right
		else
			check "$scene: no line is blamed" equal "$(verdict "$scene" "$program-$scene.core")" none
		fi
	done
done
check "a free on another CPU is blamed, by its line in the module" \
	equal "$(verdict freed_elsewhere panic.elf --elf ptsnap_bugs.ko)" right
check "that CPU is named" equal "$(reported panic.elf '.root_cause | .kind, .function, .cpu')" \
	"use-after-free expire 1"

NULL=causes-null_result.core
check "each hop has its function, its value and the member's name" equal \
	"$(reported $NULL '.root_cause.chain[] | .function, .value')|$(reported $NULL '.root_cause.chain[1].action')" \
	"forward 0x0 accept_request 0x0 find_route 0x0|stored it in request->route"
check "the thread that is to blame is named, though it has exited" equal true "$(reported causes-thread_zeroes.core \
	'.root_cause.tid == (.streams[] | select(.exited)).tid')"
check "a guessed hop has no value" equal "" \
	"$(cat ./*.core.json | jq '.root_cause.chain[]? | select(.confidence == "guess").value // empty')"
check "a trail that ends says where" says 0 '^No root cause: .*computed' ptconvert report causes-runs_off_the_end.core
check "calls --values has arguments and results" says 0 'find_route\(path=~?0x[0-9a-f]+\) = ~?0;' \
	ptconvert calls $NULL --values --function find_route
check "insns --values has what an instruction read and wrote" says 0 'forward .*\]=0 -> r[a-d]x=0$' \
	ptconvert insns $NULL --values --last 2

# same_cause FILE OPTION...: an extract with values gives the same chain, less the names of variables.
same_cause()
{
	local chain='.root_cause.chain[] | .place, .confidence, .value'

	ptconvert extract "$@" --values -o "$1.values" >/dev/null 2>&1
	says 0 "^$(reported "$1" "$chain" | sed 's/[+]/./g')\$" reported "$1.values" "$chain" &&
		within 3 "$(reported "$1.values" "$chain" | wc -w)" 100
}

check "an extract with values has the root cause" same_cause $NULL
check "so has a kernel's" same_cause panic.elf --elf ptsnap_bugs.ko
check "that one has the registers of the stop" says 0 0x50540017 readelf -n panic.elf.values
ptconvert extract causes-failed_assert.core -o plain >/dev/null
check "an extract without values says that it lacks them" says 0 'holds no values or messages' ptconvert report plain
check "it lacks the program's message" equal "$(grep -ac 'Assertion .* failed' causes-failed_assert.core plain | xargs |
	sed 's/core:[1-9][0-9]*/core:some/')" "causes-failed_assert.core:some plain:0"
check "it cannot list values" says 1 'holds no values' ptconvert insns plain --values

# exported OPTION...: how many lines of an export to Perfetto have an argument of find_route().
exported()
{
	ptconvert export --to perfetto $NULL "$@" -o - 2>/dev/null | grep -ac 'path=' | sed 's/^[1-9].*/some/'
}

check "an export has values only if they are asked for" equal "$(exported) $(exported --values)" "0 some"

# debug FILE COMMAND...
debug()
{
	local command arguments=()

	for command in "${@:2}"; do
		arguments+=(-ex "$command")
	done
	ptconvert gdb "$1" -- -nx -batch "${arguments[@]}" 2>&1 | tr '\n' ' '
}

check "gdb starts at the fault that a handler took, and goes back to its cause" \
	says 0 'forward .* find_route \(path=' debug causes-handled.core 'break find_route' reverse-continue
check "gdb lists a thread that exited, and stops at a breakpoint in it" \
	says 0 'exited\).*Thread 2 .* hit Breakpoint 1, stop_workers' \
	debug causes-thread_zeroes.core 'info threads' 'break stop_workers' reverse-continue
check "a gap stops gdb with its reason, and the next move passes it" says 0 'has a gap here: .*Breakpoint 1, ' \
	debug causes-silent_loop.core 'break scene_silent_loop' reverse-continue{,,,,}
check "gdb goes back in an extract with values" says 0 '#1 .* accept_request' \
	debug $NULL.values 'break find_route' reverse-continue backtrace
check "a vmcore's CPUs are gdb's threads, and one can be stepped back" says 0 'CPU 0.*CPU 1.* [0-9]+ instructions before' \
	debug panic.elf 'info threads' 'reverse-stepi 2' 'monitor position'

# debug_module COMMAND...
debug_module()
{
	ptconvert gdb panic.elf --elf ptsnap_bugs.ko -- -nx -batch "${@/#/-ex=}" 2>&1 | tr '\n' ' '
}

# shellcheck disable=SC2016 # the register is gdb's
check "gdb has a module's symbols, lines and code" \
	says 0 'CPU 1" hit Breakpoint 1, expire .*ptsnap_bugs.c:[0-9]+.*=> 0xffff.*:\s+[a-z]' \
	debug_module 'break expire' reverse-continue 'x/i $pc'
check "and its variables" says 0 '[$]1 = 1 ' debug_module 'print active == port'
check "a frame lasts through the sleep of its task" says 0 'Breakpoint 1[,.].*#[1-3] .* run_scene' \
	debug_module 'break crash_after' reverse-continue 'backtrace 4'

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
ln -s $NULL null.core
ln -s causes-use_after_free.core freed.core
follow causes.md 'A NULL'
follow causes.md 'A use'
