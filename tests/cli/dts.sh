# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The device-tree binding and its example.  These tools exit with 0 whatever they
# find, so their silence is the test.

silent()
{
	equal "$("$@" 2>&1)" ""
}

# validates SED-SCRIPT: the example, so changed.
validates()
{
	sed "$1" "$TOP/dts/example.dts" | dtc -q -o tree.dtb &&
		dt-validate -s "$TOP/dts/schemas" tree.dtb
}

check "dtc takes the example with no warning" silent dtc -o example.dtb "$TOP/dts/example.dts"
check "the binding is a valid schema" silent env -C "$TOP/dts" dt-doc-validate schemas
check "the example obeys the binding" silent validates ''
check "the binding rejects a node with no reg" says 0 "'reg' is a required" validates '/reg =/d'
check "the binding rejects a reusable node" says 0 "'reusable'" validates 's/no-map/reusable/'
