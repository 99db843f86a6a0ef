# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Deaths by captures: all of them for "make soak", which leaves its figures in
# DIR/table, and a sample for "make check".

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$CASE/cells.sh"
cd "$DIR" || exit

list_boots()
{
	local death boot

	case ${SOAK-}$KERNEL in
	6.12) echo two hypervisor && echo hang hypervisor ;;
	7.3) echo overflow no-probes ;;
	*)
		echo hang hypervisor
		for death in $DEATHS; do
			for boot in $BOOTS; do
				echo "$death $boot"
			done
		done
		;;
	esac
}

while read -r death boot; do
	if ! cells=$(make_cells "$death" "$boot" </dev/null) || [ ! "$cells" ]; then
		echo "not ok - $death.$boot: the guest died as it was meant to"
		continue
	fi
	for cell in $cells; do
		judge_cell "$cell" | tee "$cell/verdict"
		[ "${SOAK-}" ] || check "$cell: the vmcore's extract gives the same report and files" \
			same_as_extract "$cell/vmcore"
		# Seventy dumps would fill a disk.
		[ ! "${SOAK-}" ] || grep -q '^not ok' "$cell/verdict" || rm "$cell/vmcore"
	done
done < <(list_boots)
