# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores of one thread and of a thousand, each of which has filled a default buffer.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/busy /out/crashes /usr/bin
load budget_mb=1024

core one ptsnap record -- crashes wrapped
core thousand ptsnap record -- busy 999 0
