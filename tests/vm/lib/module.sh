# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module, built for one of the rig's kernels.

# rig_module KERNEL [MAKE-ARG...]: prints the directory that holds ptsnap.ko.
# Older kbuilds write objects beside the source, so each kernel gets a tree of
# links to it.
rig_module()
{
	local dir=$TOP/build/linux-$1 kernel

	kernel=$(rig_kernel "$1") || exit
	mkdir -p "$dir"
	(
		flock 9
		cd "$TOP" || exit
		find "$dir" -xtype l -delete
		find Kbuild kernel/include module tests/kunit -type f \
			\( -name Kbuild -o -name '*.[ch]' -o -name '*.sh' \) \
			! -name features.h ! -name '*.mod.c' |
			while read -r file; do
				[ -L "$dir/$file" ] && continue
				mkdir -p "$(dirname "$dir/$file")"
				ln -sr "$file" "$dir/$file"
			done
		env -u MAKEFLAGS -u MFLAGS PATH="$kernel/bin:$PATH" \
			make -s -j"$(nproc)" -C "$kernel/build" M="$dir" \
			KCFLAGS=-Werror "${@:2}" modules >"$dir/log" 2>&1 ||
			{
				cat "$dir/log" >&2
				die "the module does not build for Linux $1"
			}
	) 9>"$dir/.lock" || exit
	echo "$dir"
}
