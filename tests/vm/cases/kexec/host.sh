# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# PT must not run on into the kernel that kexec starts.  --kdump gives the guest a kernel to load.

for mode in process machine; do
	mkdir "$DIR/$mode" && cd "$DIR/$mode" && touch $mode || exit
	boot . "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --kdump | tee checks
	check "the next kernel ran its checks ($mode)" grep 'after kexec has PT' checks
done
