# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The rig fails the guest on any splat from KASAN, lockdep or the list checks, and
# the module warns at rmmod if any of its objects is left.

tasks=${STORM_TASKS:-100}
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --append "storm=$tasks" \
	--expect 'WARNING: .*ptsnap_die' --timeout $((900 + 2 * tasks))
