# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How many instructions of a shell's loop a buffer holds.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --icount --timeout 1200
cd "$DIR" || exit
busybox=$(rig_guest_tools)/bin/busybox

held()
{
	convert "core-$1-$2"
	if [ -d "core-$1-$2.d" ]; then
		plain-libipt "core-$1-$2.d"/*.pt "$busybox" | grep -cv error
	else
		echo 0
	fi
}

echo "# emulated instructions held, with a PSB every 2 KiB and every 16 KiB"
for pages in 1 4 16 64 256; do
	printf '# %4d pages %10d %10d\n' $pages "$(held $pages 0)" "$(held $pages 3)"
done
check "the default buffer holds over half a million instructions" \
	within 500000 "$(held 64 0)" 100000000
