# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A report beside gdb's backtraces of the same core.  The traces are emulated; the times are the
# host's.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --memory 2048 --timeout 3000
cd "$DIR" || exit

check "the large core has a thousand threads" equal "$(reported thousand '.streams | length')" 1000
while read -r core program; do
	check "gdb has the same callers in $core" agrees_with_gdb "$core" "$program"
	for command in report 'report --json'; do
		race "$command $core, gdb" "ptconvert $command $core" \
			"gdb -q -batch -nx -ex 'thread apply all backtrace' $program $core" </dev/null
		check "$command $core is no slower than gdb" at_least 100
	done
done <<END
one crashes
thousand busy
END
