# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Have the kernel that kdump starts run ptconvert, before it saves the vmcore as usual.

mkdir -p /capture/usr/bin /capture/out
cd /capture || exit
cpio -id </rig/capture.cpio 2>/dev/null
cp -a /lib /lib64 /drivers .
cp /usr/bin/ptconvert usr/bin
sed -i '/^if dd /i\
mount -t 9p -o trans=virtio,msize=512000 out /out\
/usr/bin/ptconvert /proc/vmcore -o /out/direct.d >/out/direct.log 2>\&1\
echo $? >/out/direct.status' init
find . | cpio -o -H newc >/capture.cpio 2>/dev/null
kexec -s -p /rig/vmlinuz --initrd=/capture.cpio --command-line="$(cat /rig/capture.cmdline)" || exit

echo 'the last mark' >/sys/kernel/tracing/trace_marker
echo 0 >/sys/devices/system/cpu/cpu1/online
taskset 4 perf record -e intel_pt//k -a -S -m 8,64 -o /tmp/perf.data -- sh -c 'echo c >/proc/sysrq-trigger'
