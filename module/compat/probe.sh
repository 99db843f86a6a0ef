#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# probe.sh FEATURES.C HEADER CC [FLAG...]: run the compile tests.
set -eu

source=$1 header=$2
shift 2

# Fail if the file does not compile with no test selected: every answer would be
# a wrong "no".
"$@" -fsyntax-only "$source"

sed -n 's/^#ifdef TEST_//p' "$source" | while read -r feature; do
	if "$@" -fsyntax-only -Werror=implicit-function-declaration \
		-Werror=incompatible-pointer-types "-DTEST_$feature" \
		"$source" 2>/dev/null; then
		echo "#define HAVE_$feature 1"
	fi
done >"$header.tmp"
mv "$header.tmp" "$header"
