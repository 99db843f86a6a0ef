# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Making crashes whose guilty lines are marked in their source, and judging the reports by those.

BUGS=$TOP/tests/vm/modules/ptsnap_bugs.c
MARKED=("$TOP"/tests/programs/causes/{,unseen/}*.c* "$BUGS")

# crash_in DIR KERNEL-SCENE [PROGRAM...]: leaves their cores, and the kernel's panic.elf.
crash_in()
{
	mkdir -p "$1"
	echo "$2" >"$1/kernel-scene"
	printf '%s\n' "${@:3}" | grep . >"$1/programs"
	ldd "$PROGRAMS/causes-objects" | awk '$1 ~ /^lib(json|z\.)/ { print $3 }' | xargs cp -t "$1"
	cp "$(rig_module "$KERNEL")/tests/vm/modules/ptsnap_bugs.ko" "$1"
	boot "$1" "$TOP/tests/vm/cases/causes/guest.sh" --kernel "$KERNEL" --bare --dump elf --vmcoreinfo \
		--memory 384 --expect . --timeout 900
}

# guilty_lines SCENE: as FILE:LINE
guilty_lines()
{
	grep -HnE "guilty: (.*, )?$1\\b" "${MARKED[@]}" | sed -E 's|^[^:]*/([^:]*:[0-9]+):.*|\1|'
}

# verdict SCENE FILE [OPTION...]: prints "right", "none", or "wrong" and the line that was named.
verdict()
{
	local named

	ptconvert report --json "${@:2}" >"$2.json" 2>/dev/null
	named=$(jq -r '.root_cause // empty | "\(.file // "" | sub(".*/"; "")):\(.line)"' "$2.json")
	if [ ! -s "$2.json" ]; then
		echo "wrong: no report"
	elif [ -z "$named" ]; then
		echo none
	elif guilty_lines "$1" | grep -qxF "$named"; then
		echo right
	else
		echo "wrong: $named"
	fi
}
