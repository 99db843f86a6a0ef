# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module, built for one of the rig's kernels.

# Older kbuilds write objects beside the source, so each build gets a tree of
# links to it.
link_sources()
{
	local file

	find "$1" -xtype l -delete
	find Kbuild kernel/include module tests/kunit tests/vm/modules -type f \
		\( -name Kbuild -o -name '*.[ch]' -o -name '*.sh' \) \
		! -name features.h ! -name '*.mod.c' |
		while read -r file; do
			[ ! -L "$1/$file" ] || continue
			mkdir -p "$(dirname "$1/$file")"
			ln -sr "$file" "$1/$file"
		done
}

# build_module NAME KERNEL [MAKE-ARG...]: in build/NAME, whose path it prints.
build_module()
{
	local dir=$TOP/build/$1 kernel

	kernel=$(rig_kernel "$2") || exit
	mkdir -p "$dir"
	(
		flock 9
		cd "$TOP" && link_sources "$dir"
		env -u MAKEFLAGS -u MFLAGS PATH="$kernel/bin:$PATH" \
			make -s -j"$(nproc)" -C "$kernel/build" M="$dir" \
			KCFLAGS=-Werror "${@:3}" modules >"$dir/log" 2>&1 && exit
		cat "$dir/log" >&2
		die "the module does not build for Linux $2"
	) 9>"$dir/.lock" || exit
	echo "$dir"
}

# rig_module KERNEL: prints the directory that holds ptsnap.ko.
rig_module()
{
	build_module "linux-$1" "$1" PTSNAP_TEST_MODULES=m
}
