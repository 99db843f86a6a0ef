# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores of a hypervisor, with KVM loaded after ptsnap and before it.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/hypervisor /usr/bin
load
for driver in /out/kvm/*.ko; do
	insmod "$driver" || exit
done

hypervisor 1000 "$(cat /sys/devices/intel_pt/type)" >/out/plain.pt
core started.core ptsnap record -- hypervisor 3000000
unload
load

# has_run_a_guest PID [TICKS]: for longer than that.
has_run_a_guest()
{
	[ "$(cut -d' ' -f43 "/proc/$1/stat")" -gt "${2:-0}" ]
}

hypervisor 2>/dev/null &
eventually has_run_a_guest $!
ptsnap record -p $!
eventually has_run_a_guest $! "$(($(cut -d' ' -f43 /proc/$!/stat) + 10))"
kill -USR1 $!
wait $! 2>/dev/null
keep attached.core

ptsnap record --machine
core machine.core hypervisor 3000
ptsnap stop -a

check "KVM unloads before ptsnap" rmmod kvm_amd kvm
check "the module unloads after it has followed KVM" unload
