# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A CPU's stream with the user code of a program and of a forked process in it, and
# with kernel code that a CPU which was not recorded changed.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --memory 512 --dump elf --vmcoreinfo --reboot \
	--append "reboot=panic_warm memmap=32M\$0x10000000"
cd "$DIR" || exit
single-step ./walk >steps
single-step ./forks >forks-steps
CODE=(--elf walk --elf forks --elf "$(rig_guest_tools)/bin/busybox")

# user_code TID FILE [OPTION...]: the addresses of the user instructions that a task ran.
user_code()
{
	instructions "${@:2}" "${CODE[@]}" --tid "$1" | grep -vE '^(ffff|\[)'
}

# is_as_stepped FILE [OPTION...]: only the end is compared, as the task began as a shell.
is_as_stepped()
{
	same_lines <(user_code "$(<walker)" "$@" | tail -n "$(wc -l <steps)") steps
}

# grandchild_is_as_stepped FILE [OPTION...]: from where both runs of "forks" do the same.
grandchild_is_as_stepped()
{
	local from

	from="/^$(nm forks | sed -n 's/^0*\(.*\) t last_descendant$/\1/p')\$/,\$p"
	same_lines <(user_code "$(<grandchild)" "$@" | sed -n "$from") <(sed -n "$from" forks-steps)
}

# fits_the_scheduler FILE [OPTION...]: the scheduler has many sites for the key.  The task
# need not sleep, since each tick passes one of them.
fits_the_scheduler()
{
	ptconvert calls "$@" "${CODE[@]}" --all --tid "$(<walker)" | sed -n '/^\[task/,$p' >tree
	grep -m 1 ' update_curr()' tree && ! grep -m 1 -e 'does not fit' -e __update_stats tree
}

# judge FILE [OPTION...]
judge()
{
	check "$1: a task's user code equals a single-step" is_as_stepped "$@"
	check "$1: the user code of a process that forked, never exec'd and died equals a single-step" \
		grandchild_is_as_stepped "$@"
	check "$1: user code is only presumed, since another CPU may have replaced it" \
		grep -m 1 'give_up.*presumed' <(ptconvert calls "$@" "${CODE[@]}" --tid "$(<walker)" --all)
	check "$1: a key that another CPU flipped back decodes as it was left" fits_the_scheduler "$@"
}

judge panic.elf
judge last-crash --kallsyms kallsyms
ptconvert extract panic.elf "${CODE[@]}" -o extract >extract.log 2>&1
check "an extract keeps the mappings that a forked process inherited" grandchild_is_as_stepped extract
