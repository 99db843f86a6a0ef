# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module, built for one of the rig's kernels.

# copy_sources TREE: only those that differ, so that make builds only what they affect.
copy_sources()
{
	(cd "$TOP" && rsync -rR --checksum --delete --exclude={features.h,'*.mod.c'} \
		--include={'*/',Kbuild,'*.[ch]','*.sh'} --exclude='*' \
		Kbuild kernel/include module tests/kunit tests/vm/modules "$1")
}

# build_module NAME KERNEL [MAKE-ARG...]: prints the path of build/NAME, which gets the
# modules, features.h and the log.  The objects stay beside the kernel, in the cache.
build_module()
{
	local dir=$TOP/build/$1 kernel tree

	kernel=$(rig_kernel "$2") || exit
	tree=$kernel/ptsnap/$1
	mkdir -p "$dir" "$tree"
	(
		flock 9
		# A warning must not go away because its object is up to date.
		! grep -qs ': warning' "$tree/log" || find "$tree" -name '*.o' -delete
		copy_sources "$tree" || die "cannot copy the module's source to $tree"
		if ! env -u MAKEFLAGS -u MFLAGS PATH="$kernel/bin:$PATH" \
			make -s -j"$(nproc)" -C "$kernel/build" M="$tree" \
			KCFLAGS=-Werror "${@:3}" modules >"$tree/log" 2>&1; then
			sed "s|$tree/||" "$tree/log" >&2
			die "the module does not build for Linux $2"
		fi
		rsync -rt --delete --delete-excluded --include={'*/','*.ko',features.h,/log} \
			--exclude='*' "$tree/" "$dir"
	) 9>"$tree.lock" || exit
	echo "$dir"
}

# rig_module KERNEL: prints the directory that holds ptsnap.ko.
rig_module()
{
	build_module "linux-$1" "$1" PTSNAP_TEST_MODULES=m
}
