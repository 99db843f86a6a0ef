# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Branches to an address that is not canonical.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/crashes /usr/bin
load
core smash.core ptsnap record -- smash
core call-garbage.core ptsnap record -- crashes call-garbage
