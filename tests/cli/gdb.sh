# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Running backwards in gdb.  The cores are made by single-stepping on the host, and the judge is
# the same gdb on the live program.
# shellcheck disable=SC2016 # the dollars are gdb's

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
POINTS=$TOP/tests/tools/gdb-points.py

# step NAME PROGRAM SCENE: with the environment that gdb will give the live program.
step()
{
	env -i LD_BIND_NOW=1 "$TOP/build/tests/judge/step-to-core" "$1" "$PROGRAMS/$2" "$3"
}

# agrees_with_live PROGRAM SCENE: at each point the frames are the same, and no value differs.
agrees_with_live()
{
	local points same asked served

	step "$1" "$1" "$2" &&
		gdb -nx -batch -ex 'set startup-with-shell off' -ex 'unset environment' \
			-ex 'set environment LD_BIND_NOW=1' -ex 'set suppress-cli-notifications on' -x "$POINTS" \
			-ex "python live('$1.points', 60)" --args "$PROGRAMS/$1" "$2" >"$1.live" 2>&1
	ptconvert gdb "$1.core" -- -nx -batch -ex 'set suppress-cli-notifications on' -x "$POINTS" \
		-ex "python replayed('$1.points')" 2>&1 | tee "$1.replayed"
	read -r _ points _ same _ asked _ served < <(grep '^points' "$1.replayed") &&
		within 50 "$points" 1000 && equal "$same" "$points" && within 50 $((100 * served / asked)) 100 &&
		! grep -q '^wrong' "$1.replayed"
}

check "frames, lines and values are those of the live program" agrees_with_live causes null_argument
check "and with no optimisation" agrees_with_live causes-O0 null_argument
sed -n 's/^points/# &/p' ./*.replayed

# debug FILE COMMAND...
debug()
{
	local command arguments=()

	for command in "${@:2}"; do
		arguments+=(-ex "$command")
	done
	ptconvert gdb "$1" -- -nx -batch "${arguments[@]}" 2>&1 | tr '\n' ' '
}

step null causes-O0 null_result
step smashed causes smashed_return
follow gdb.md 'A walk'

# strcpy() may store to a word twice, so go back to before its call.
check "a smashed stack is whole again before the store" says 0 '#0 .* rename_client .*#1 .* greet .*#2 .* scene_smashed_return' \
	debug smashed.core 'watch -l *(long *)$sp' reverse-continue delete reverse-finish backtrace
check "reverse-next passes over a call" says 0 'chores\(3\); [0-9]+\s+accept_request' \
	debug null.core reverse-finish reverse-next reverse-next reverse-next
check "watch stops at a store of the same value" says 0 'not known to change it.* chores ' \
	debug null.core 'watch sink' reverse-continue{,,,,,,}
check "watch counts the stores that it cannot see" says 0 'Passed [0-9]+ stores of unknown address' \
	debug null.core 'watch -l routes[0].port' reverse-continue
check "the start of the trace stops with its reason, and the way forward leads to the crash again" \
	says 0 'The trace begins here.*No more reverse-execution history. forward ' debug null.core reverse-continue continue
check "monitor gives a value's confidence and its last writer" says 0 '0x0 \(certain\).*accept_request.* at values.c:' \
	debug null.core 'eval "monitor value %p", &request->route' 'eval "monitor last-write %p", &request->route'
check "a write to a register or to memory is refused, and so is a call" \
	says 0 'Writing to registers is not allowed.*Writing to memory is not allowed.*Cannot call functions' \
	debug null.core 'print $rax = 1' 'print tokens = 1' 'print find_route(0)' echo
check "thread-local variables can be read" says 0 '\$1 = 0 ' debug null.core 'print errno'

xz -0 <null.core >null.core.xz
check "a compressed core opens" says 0 '#1 .* scene_null_result' debug null.core.xz backtrace
unpack_samples
check "a snapshot opens, and says that it has no registers" says 0 'no registers.*Breakpoint 1, ' \
	debug perffs 'break crash_here' 'break give_up' reverse-continue
by_machine_interface()
{
	printf '%s\n' '-gdb-set sysroot' '-target-select remote | ptconvert gdbserver null.core' '-break-insert find_route' \
		'-exec-continue --reverse' '-stack-list-frames' '-gdb-exit' | gdb -nx -q --interpreter=mi 2>&1 | tr '\n' ' '
}

check "an editor can do the same over MI" \
	says 0 'reason="breakpoint-hit".*level="0",[^}]*func="find_route".*level="1",[^}]*func="accept_request"' \
	by_machine_interface

# answer PACKET: the server's reply, with no checksum.
answer()
{
	local sum

	sum=$(printf %s "$1" | od -An -v -tu1 | awk '{ for (i = 1; i <= NF; i++) sum += $i } END { print sum % 256 }')
	printf '$%s#%02x' "$1" "$sum" | ptconvert gdbserver null.core 2>/dev/null | sed 's/#..$//'
}

for packet in m mzz,1 'm1,' Z9,0,0 Z0,1 Hgffff qXfer:threads:read::x qRcmd,6 qGetTLSAddr:1 G00 P0=00 M1,1:00; do
	check "the packet $packet gets an error" says 0 '^\+\$E' answer "$packet"
done
check "so does one that is too long" says 0 '^\+\$E' answer "$(printf %020000d 0)"
check "a wrong checksum is refused" equal "$(printf '$g#00' | ptconvert gdbserver null.core 2>/dev/null)" -
