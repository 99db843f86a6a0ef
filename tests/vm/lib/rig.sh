# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# All of the rig's functions.  Set TOP to the checkout, then source this.

. "$TOP/tests/vm/lib/cache.sh"
. "$TOP/tests/vm/lib/debian.sh"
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
