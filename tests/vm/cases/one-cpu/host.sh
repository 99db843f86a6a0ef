# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A CPU's stream that has user code in it, and kernel code that changed unseen.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --memory 512 --dump elf --vmcoreinfo --reboot \
	--append "reboot=panic_warm memmap=32M\$0x10000000"
cd "$DIR" || exit
single-step ./walk >steps
CODE=(--elf walk --elf "$(rig_guest_tools)/bin/busybox")

# is_as_stepped FILE [OPTION...]: before its exec it was a shell.
is_as_stepped()
{
	instructions "$@" "${CODE[@]}" --tid "$(<walker)" | grep -vE '^(ffff|\[)' >user
	same_lines <(tail -n "$(wc -l <steps)" user) steps
}

# fits_the_scheduler FILE [OPTION...]: which has many sites for the key.  The task need not
# sleep, but each tick passes one of them.
fits_the_scheduler()
{
	ptconvert calls "$@" "${CODE[@]}" --all --tid "$(<walker)" | sed -n '/^\[task/,$p' >tree
	grep -m 1 ' update_curr()' tree && ! grep -m 1 -e 'does not fit' -e __update_stats tree
}

# judge FILE [OPTION...]
judge()
{
	check "$1: a task's user code equals a single-step" is_as_stepped "$@"
	check "$1: a key that another CPU flipped back decodes as it was left" fits_the_scheduler "$@"
}

judge panic.elf
judge last-crash --kallsyms kallsyms
