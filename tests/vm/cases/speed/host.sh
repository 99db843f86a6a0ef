# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How fast cores are decoded.  The traces are emulated; the times are the host's.

mkdir "$DIR/libraries"
cp "$(command -v sort)" "$(command -v cp)" "$DIR"
ldd "$DIR/cp" | awk '$3 ~ /^\// { print $3 }' | xargs cp -t "$DIR/libraries"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --timeout 1800
cd "$DIR" || exit
# shellcheck source=tests/vm/cases/speed/measure.sh
. "$CASE/measure.sh"
