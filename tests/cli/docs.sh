# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The manual names everything that the product offers.

# all_in FILE WORD...
all_in()
{
	local word

	[ $# -gt 2 ] || return
	for word in "${@:2}"; do
		grep -qF -- "$word" "$TOP/Documentation/$1" || { echo "$1 lacks $word" && return 1; }
	done
}

header=$TOP/kernel/include/uapi/linux/ptsnap.h
mapfile -t notes < <(grep -oE 'NT_PTSNAP_[A-Z]+' "$header")
mapfile -t parameters < <(sed -n 's/^module_param(\([a-z_]*\),.*/`\1/p' "$TOP"/module/*.c)
mapfile -t recorder < <(ptsnap --help | grep -oE '^  -., --[a-z-]+' | cut -c7-)
mapfile -t converter < <(ptconvert --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*')

check "format.md has every note" all_in format.md "${notes[@]}"
check "recording.md has every module parameter" all_in recording.md "${parameters[@]}"
check "and every option of ptsnap" all_in recording.md "${recorder[@]}"
check "converting.md has every option of ptconvert" all_in converting.md "${converter[@]}"
