# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The rig fails the guest on any splat from KASAN, lockdep or the list checks, and
# the module warns at rmmod if any of its objects is left.

tasks=${STORM_TASKS:-300}
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --append "storm=$tasks" \
	--timeout $((600 + tasks))
