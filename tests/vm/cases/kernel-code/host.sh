# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A vmcore whose trace runs through patched, generated and freed code.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --kdump
cd "$DIR" || exit
