# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# The module starts under lockdown's $level, with the parameters in /out/parameters.
# shellcheck disable=SC2154 # the kernel's command line passes it

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

mount -t securityfs none /sys/kernel/security
# Lockdown would refuse to open it.
exec 3</sys/kernel/debug/kprobes/list
insmod /ptsnap_gate.ko
# shellcheck disable=SC2046 # a list of words
load $(cat /out/parameters) 2>/dev/null &
eventually grep '^ptsnap .* Loading' /proc/modules
echo "$level" >/sys/kernel/security/lockdown
echo 1 >/sys/module/ptsnap_gate/parameters/open
if wait $!; then
	files cpu >/out/loaded
	core walk.core ptsnap record -- walk 2>/dev/null
fi
cat <&3 >/out/probes
dmesg >/out/log
