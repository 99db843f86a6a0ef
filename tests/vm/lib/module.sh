# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module, built for one of the rig's kernels.

MODULE_SOURCES=(Kbuild kernel/include module tests/kunit tests/vm/modules)

# copy_sources TREE: only those that differ, so that make builds only what they affect.
# rsync lists each folder that has gone from the source but still holds objects.
copy_sources()
{
	(cd "$TOP" && rsync -rR --checksum --delete --exclude={features.h,'*.mod.c'} \
		--include={'*/',Kbuild,'*.[ch]','*.sh'} --exclude='*' "${MODULE_SOURCES[@]}" "$1")
}

# build_module NAME KERNEL [MAKE-ARG...]: prints the path of build/NAME, which gets the
# modules, features.h and the log.  All builds for one kernel share their objects, which
# stay beside it in the cache.
build_module()
{
	local dir=$TOP/build/$1 kernel tree inputs flags=('KCFLAGS=-Werror -g0' "${@:3}")

	kernel=$(rig_kernel "$2") || exit
	tree=$kernel/ptsnap-objects
	# The linters' kernel has the extra warnings on.
	[ "$2" != 6.1 ] || flags+=(W=1)
	mkdir -p "$dir" "$tree"
	(
		flock 9
		# Each guest asks for the module, and kbuild takes seconds to find nothing to do.
		inputs=$(cd "$TOP" && {
			echo "${flags[*]}" && stat -c '%n %Y' "$kernel/.done"
			find "${MODULE_SOURCES[@]}" -type f -exec sha256sum {} + | sort
		} | digest)
		[ "$(cat "$dir/inputs" 2>/dev/null)" != "$inputs" ] || exit 0

		copy_sources "$tree" >/dev/null || die "cannot copy the module's source to $tree"
		if ! env -u MAKEFLAGS -u MFLAGS PATH="$kernel/bin:$PATH" make -s -j"$(nproc)" \
			-C "$kernel/build" M="$tree" "${flags[@]}" modules >"$tree/log" 2>&1; then
			sed "s|$tree/||" "$tree/log" >&2
			die "the module does not build for Linux $2"
		fi
		rsync -rt --delete --delete-excluded --include={'*/','*.ko',features.h,/log} \
			--exclude='*' "$tree/" "$dir"
		# A warning must not go away because its object is up to date.
		if grep -q ': warning' "$tree/log"; then
			find "$tree" -name '*.o' -delete
		else
			echo "$inputs" >"$dir/inputs"
		fi
	) 9>"$tree.lock" || exit
	echo "$dir"
}

# rig_module KERNEL: prints the directory that holds ptsnap.ko.
rig_module()
{
	build_module "linux-$1" "$1" PTSNAP_TEST_MODULES=m
}
