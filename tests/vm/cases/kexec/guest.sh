# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A recorded shell runs kexec; with /out/machine, all is recorded.  The next kernel runs the checks, and gives the verdict.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

mkdir /next && cd /next || exit
cpio -id </rig/capture.cpio 2>/dev/null
cp /out/lib.sh .
cat >init <<'END'
#!/bin/sh
/bin/busybox --install -s /bin
mount -t devtmpfs none /dev
mount -t sysfs none /sys
. /lib.sh
{
	stty -opost <&1
	check "the kernel after kexec has PT" test -d /sys/bus/event_source/devices/intel_pt
	check "the kernel after kexec finds PT switched off" \
		equal "$(dmesg | grep -i 'PT is enabled at boot')" ""
	stty -opost <&1
} >/dev/ttyS2 2>&1
echo status 0 >/dev/ttyS1
reboot -f
END
find . | cpio -o -H newc >/next.cpio 2>/dev/null
kexec -s -l /rig/vmlinuz --initrd=/next.cpio \
	--command-line='console=ttyS0 quiet panic=-1 tsc=reliable cryptomgr.notests mitigations=off' || exit

load "machine=$([ -e /out/machine ] && echo Y || echo N)"
check "the shell that runs kexec is recorded" ptsnap record -p $$
taskset -p 1 $$ >/dev/null
stty -opost <&1
kexec -e
