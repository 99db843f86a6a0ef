# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The decoder's lengths, kinds of branch and targets, against objdump over whole binaries.

# agrees FILE BITS LEAST: on every instruction, of which there are at least that many.
agrees()
{
	objdump -d -w -M intel64 "$1" | lengths "$2" >verdicts
	cat verdicts
	equal "$(wc -l <verdicts)" 1 && within "$3" "$(<verdicts)" 100000000
}

for library in libc.so.6 libm.so.6 libstdc++.so.6; do
	check "the decoder agrees with objdump on all of $library" \
		agrees "$(cc -print-file-name=$library)" 64 100000
done
check "the decoder agrees with objdump on a 32-bit program" agrees "$PROGRAMS/walk32" 32 100
check "the judge of lengths notices the wrong mode" \
	says 0 'push +%e|mov' sh -c "objdump -d -w $PROGRAMS/walk32 | lengths 16"
