# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How fast cores are decoded.  The traces are emulated; the times are the host's.

mkdir "$DIR/libraries"
cp "$(command -v sort)" "$(command -v cp)" "$DIR"
ldd "$DIR/cp" | awk '$3 ~ /^\// { print $3 }' | xargs cp -t "$DIR/libraries"
cc -print-prog-name=cc1 | xargs realpath >"$DIR/cc1.path"
mkdir "$DIR/root"
ldd "$(<"$DIR/cc1.path")" | awk '$3 ~ /^\// && $1 !~ /^lib[cm]\./ { print $3 }' | cat - "$DIR/cc1.path" |
	xargs cp --parents -t "$DIR/root"
cc -E -D_GNU_SOURCE -I"$TOP/userspace/lib" "$TOP/userspace/lib/decode/instruction.c" -o "$DIR/source.i"
# libipt loses its way at a retpoline, and would skip half of a trace of the kernel that has them.
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --dump elf --vmcoreinfo --timeout 1800
cd "$DIR" || exit
mv live1.elf kernel
# shellcheck source=tests/vm/cases/speed/measure.sh
. "$CASE/measure.sh"
