# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module's KUnit suites, each case a check.

module=$(build_module linux-kunit "$KERNEL" PTSNAP_KUNIT=y) || exit
cp "$module/ptsnap.ko" "$DIR/kunit.ko"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare

sed -nE 's/^ +(not ok|ok) [0-9]+ /\1 - /p; s/^ +(.*(FAILED|Expected|==).*)/#   \1/p' "$DIR/results"
check "every KUnit case ran" equal "$(grep -cE '^ +(not ok|ok) ' "$DIR/results")" \
	"$(cat "$TOP"/tests/kunit/*.c | grep -o 'KUNIT_CASE(' | wc -l)"
