# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores of one real program, with several sizes of buffer and PSB period.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

load
for pages in 1 4 16 64 256; do
	for period in 0 3; do
		# shellcheck disable=SC2016 # for the inner shell
		core "core-$pages-$period" perf record -e "intel_pt/psb_period=$period/u" \
			--detached -m $pages sh -c \
			'i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done; kill -ABRT $$'
	done
done
