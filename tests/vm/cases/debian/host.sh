# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# From a clone to a traced crash: "make install" here, and the packages in a guest that
# runs all of Debian.  "make check-debian" runs this.

# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"
cd "$DIR" || exit
unset MAKEFLAGS MFLAGS MAKELEVEL
DISTRO=$(rig_distro) || exit

# With the notifiers first, one panic leaves both a vmcore and a crash in reserved memory.
run_the_guest()
{
	local options="root=/dev/vda rw systemd.default_timeout_start_sec=600 crashkernel=256M"

	options+=" crash_kexec_post_notifiers=1 memmap=32M\$0x10000000 reboot=warm"
	cp --sparse=always "$DISTRO/disk" disk
	cp "$CASE/guest.sh" script
	cp "$(rig_module "$KERNEL")/ptsnap.ko" .
	install -D -t bin "$(rig_perf)/perf"
	tar -cf checkout.tar -C "$TOP" Makefile CHANGELOG.md Documentation kernel module/filter tests userspace \
		build/{obj,tests,libptsnap.a,ptconvert,ptsnap,ptdump,ptxed}
	boot . script --kernel "$KERNEL" --no-module --bare --memory 1536 --timeout 7200 --reboot \
		--qemu -kernel --qemu "$DISTRO/vmlinuz" --qemu -initrd --qemu "$DISTRO/initrd" \
		--qemu -drive --qemu "file=${DIR//,/,,}/disk,format=raw,if=virtio,cache=unsafe" \
		--append "$options"
	rm disk
}

builds_packages()
{
	make -C "$TOP" deb && cp "$TOP"/build/deb/ptsnap{,-dkms}_*.deb .
}

installs_from_a_clone()
{
	git clone "file://$TOP" clone &&
		make -s -j"$(nproc)" -C clone install PREFIX="$DIR/prefix" KDIR=/nonexistent && rm -rf clone
}

# converts_both PTCONVERT
converts_both()
{
	rm -rf {core,vmcore}.d
	"$1" core --sysroot . -o core.d && says 0 'parse_header$' open_calls core.d/trace.dat 0 &&
		"$1" vmcore -o vmcore.d && trace-cmd report vmcore.d/trace.dat >vmcore.txt &&
		grep -m 1 'sysrq_handle_crash() {' vmcore.txt && grep -m 1 sched_switch: vmcore.txt
}

check "make deb builds both packages" builds_packages
check "lintian finds nothing" lintian --fail-on error,warning,info "$TOP"/build/deb/*.changes
run_the_guest

check "make install works in a clone, which is then deleted" installs_from_a_clone
check "the ptconvert that make install left converts the guest's core and vmcore" \
	converts_both prefix/bin/ptconvert
check "the extract of reserved memory's crash is read here" \
	grep -E '#[0-9]+ .* write_sysrq_trigger' <(prefix/bin/ptconvert report last-crash.extract 2>&1)
follow ptconvert.1 'A vmcore'
follow vmcores.md Reading
follow crashes.md 'A small file'
