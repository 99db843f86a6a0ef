# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# PT must not run on into the kernel that kexec starts.  --kdump gives the guest a kernel to load.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare "${QUICK_KERNEL[@]}" --kdump | tee "$DIR/checks"
check "the next kernel ran its checks" grep 'after kexec has PT' "$DIR/checks"
