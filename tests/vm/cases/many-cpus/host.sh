# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# How a vmcore's conversion grows with its CPUs.  The traces are emulated; the times are the host's.

# shellcheck source=tests/timing.sh
. "$TOP/tests/timing.sh"

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --memory 1536 --dump elf --vmcoreinfo \
	--qemu -smp --qemu 64 --append 'nowatchdog rcupdate.rcu_cpu_stall_suppress=1' --timeout 3000
cd "$DIR" || exit
mv live1.elf 8-CPUs
mv live2.elf 64-CPUs
convert 64-CPUs
check "each of 64 CPUs has nearly 4 MiB of trace" \
	equal "$(find 64-CPUs.d -name 'cpu*.pt' -size +4000k | wc -l)" 64
for command in '-o out' report; do
	scales 8-CPUs 64-CPUs "$command" 8
done
rm -r out 64-CPUs.d
