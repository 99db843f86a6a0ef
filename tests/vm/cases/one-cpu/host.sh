# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A CPU's stream that has user code in it, and kernel code that changed unseen.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --memory 512 --dump elf --vmcoreinfo
cd "$DIR" || exit
single-step ./walk >steps
CODE=(--elf walk --elf "$(rig_guest_tools)/bin/busybox")

# Before its exec it was a shell.
is_as_stepped()
{
	instructions panic.elf "${CODE[@]}" --tid "$(<walker)" | grep -vE '^(ffff|\[)' >user
	same_lines <(tail -n "$(wc -l <steps)" user) steps
}

# The scheduler has many sites for the key.
fits_the_scheduler()
{
	ptconvert calls panic.elf "${CODE[@]}" --all --tid "$(<walker)" | sed -n '/^\[task/,$p' >tree
	grep -m 1 ' schedule()' tree && ! grep -m 1 -e 'does not fit' -e __update_stats tree
}

check "a task's user code equals a single-step" is_as_stepped
check "a key that another CPU flipped back decodes as it was left" fits_the_scheduler
