# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A processor faults on a branch to an address that is not canonical.  One that
# takes the branch and faults there must lead to the same findings.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --cpu x-pt-late-fault=on
cd "$DIR" || exit

summary='(.findings[] | .kind, .function, .taken, .actual), .fault.address, .fault.check'
check "gdb sees the non-canonical address as the program counter" \
	says 0 '^#0  0x4141414141414141 in \?\?' gdb -q -batch -nx -ex bt smash smash.core
check "a non-canonical return that was taken is a corrupt return" \
	equal "$(reported smash.core "$summary")" \
	"corrupt-return parse_header true 0x4141414141414141 0x4141414141414141 registers"
check "a non-canonical return that was taken leaves its callers in the backtrace" \
	says 0 '^\? parse_header handle_request main ' frames smash.core
check "a non-canonical call that was taken is a wild branch" \
	equal "$(reported call-garbage.core "$summary")" \
	"wild-branch culprit_calls true 0x4141414141414141 0x4141414141414141 registers"
