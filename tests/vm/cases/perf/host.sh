# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What perf recorded in guest.sh, judged by perf; and the exports of that and of
# its dumps, each judged by the tool that it is for.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --kdump
cd "$DIR" || exit
tar -xf recorded.tar
# shellcheck source=tests/vm/cases/perf/reading.sh
. "$CASE/reading.sh"
# shellcheck source=tests/vm/cases/perf/exports.sh
. "$CASE/exports.sh"
