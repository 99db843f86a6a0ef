# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How fast a vmcore's ftrace becomes trace.dat.  The times are the host's.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --no-module --bare --memory 1536 --dump elf \
	--vmcoreinfo --timeout 1800
cd "$DIR" || exit
number=0
for name in small 128MB 1GB; do
	mend_qemu_dump live$((++number)).elf
	makedumpfile -l -d 31 live$number.elf $name >/dev/null 2>&1 || exit
	rm live$number.elf
done
# shellcheck source=tests/vm/cases/ftrace-speed/measure.sh
. "$CASE/measure.sh"
