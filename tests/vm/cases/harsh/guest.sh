# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores from a PT unit that behaves as processors do.  /out/only-walk asks for the first alone.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/timing /usr/bin
load
core walk.core ptsnap record -m 1024 -- walk
[ ! -e /out/only-walk ] || exit 0

core wrapped.core ptsnap record -m 8 -- walk
core cyc.core perf record -e intel_pt/cyc,cyc_thresh=4/u --detached -m 1024 walk
core linger.core ptsnap record -- timing linger
core linger-by-perf.core perf record -e intel_pt//u --detached timing linger
core linger-period-3.core perf record -e intel_pt/mtc_period=3/u --detached timing linger
core turns.core ptsnap record -m 1024 -- timing turns
