# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Recovered values against a single-step, on the host.  "make bench" does the same on more programs.

JUDGE=$TOP/build/tests/judge

# count NAME KEY: the sum of the counts whose names match.
count()
{
	awk -v key="^$2\$" '$1 ~ key { sum += $2 } END { print sum + 0 }' "$1.score"
}

# is_right NAME LEAST COMMAND...: at least that percentage of the last 10,000 operands is recovered.
is_right()
{
	"$JUDGE/step-to-core" "${@:3}" >/dev/null && "$SANITIZED/tests/judge/score-values" -v "$1.core" "$1.truth" >"$1.score" &&
		equal "$(count "$1" '.*wrong_certain') $(count "$1" distrust)" "0 0" &&
		within 0 $((1000 * $(count "$1" '.*all.wrong_likely') / $(count "$1" '.*all.likely'))) 0 &&
		within "$2" $((100 * $(count "$1" 'registers.10k.(certain|likely)') / $(count "$1" registers.10k.asked))) 100
}

check "the C library's own choice of string functions" is_right native 50 native "$PROGRAMS/causes" long_name
GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL,-AVX512F check "those for AVX2" \
	is_right avx2 50 avx2 "$PROGRAMS/causes" long_name
GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL,-AVX512F,-AVX2,-AVX check "those for SSE2" \
	is_right sse2 50 sse2 "$PROGRAMS/causes" long_name
check "threads that race, signal handlers and rare instructions" is_right rare 20 -n 40000 rare "$PROGRAMS/exercise"
# shellcheck disable=SC2016 # the dollar is perl's
check "a real program" is_right perl 20 -n 20000 perl \
	env -i PERL_HASH_SEED=1 perl -e 'for $i (1..99) { kill "URG", $$ if $i == 50; join ",", sort map { $_ * 7 % 31 } 1..20 }'

# Flip a bit of RDI in each step of the truth.
changed_truth_is_noticed()
{
	python3 -c 'import sys
steps = bytearray(open("native.truth", "rb").read())
for at in range(16 + 7 * 8, len(steps), 216):
    steps[at] ^= 1
sys.stdout.buffer.write(steps)' >changed.truth
	"$JUDGE/score-values" native.core changed.truth >changed.score && within 1 "$(count changed '.*wrong_certain')" 1000000
}

check "the judge notices a wrong register" changed_truth_is_noticed

"$JUDGE/step-to-core" canary "$PROGRAMS/causes-O0" read_over_the_stack 2>/dev/null
check "the store that set a canary is not blamed for changing it" \
	says 0 '^Root cause.* read_line .* called read, which overwrote' ptconvert report canary.core
