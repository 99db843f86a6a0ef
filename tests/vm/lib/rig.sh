# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# All of the rig's functions.  Set TOP to the checkout, then source this.

. "$TOP/tests/vm/lib/cache.sh"
. "$TOP/tests/vm/lib/debian.sh"
. "$TOP/tests/vm/lib/distro.sh"
. "$TOP/tests/vm/lib/foreign.sh"
. "$TOP/tests/vm/lib/initramfs.sh"
. "$TOP/tests/vm/lib/kernel.sh"
. "$TOP/tests/vm/lib/module.sh"
. "$TOP/tests/vm/lib/qemu.sh"
. "$TOP/tests/vm/lib/tools.sh"

# Guests that start together must not build at once.
rig_userspace()
{
	mkdir -p "$TOP/build"
	env -u MAKEFLAGS -u MFLAGS flock "$TOP/build/.lock" \
		make -s -j"$(nproc)" -C "$TOP" userspace >&2 ||
		die "the tools do not build"
}

# rig_prepare [--bare] KERNEL...: fetch and build all that their guests need, side by side,
# so that fetching overlaps building.  An entry that needs another waits on its lock.
rig_prepare()
{
	local parts=(rig_qemu rig_guest_tools rig_perf) part pids=()

	[ "$1" != --bare ] || { unset 'parts[-1]' && shift; }
	for part in "${@/#/rig_kernel }" "${parts[@]}"; do
		$part >/dev/null &
		pids+=($!)
	done
	wait_for_all "${pids[@]}"
}
