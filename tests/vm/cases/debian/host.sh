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

# stage NAME [RUN-OPTION...]: boot the one disk, for that function of guest.sh.
stage()
{
	local options="root=/dev/vda rw crashkernel=256M memmap=32M\$0x10000000 reboot=panic_warm"

	echo "$1" >stage
	cp "$CASE/guest.sh" script
	tar -cf checkout.tar -C "$TOP" Makefile Documentation kernel tests userspace \
		build/{obj,tests,libptsnap.a,ptconvert,ptsnap,ptdump,ptxed}
	"$TOP/tests/vm/run" --kernel "$KERNEL" --no-module --bare --memory 1536 --timeout 3600 \
		--qemu -kernel --qemu "$DISTRO/vmlinuz" --qemu -initrd --qemu "$DISTRO/initrd" \
		--qemu -drive --qemu "file=${DIR//,/,,}/disk,format=raw,if=virtio,cache=unsafe" \
		--append "$options systemd.default_timeout_start_sec=600" "${@:2}" "$CASE/guest.sh" .
	set -- "$1" $?
	mv console.log "$1.console"
	check "$1: the guest ran to its end with no warning" equal "$2" 0
	[ "$2" != 125 ] || exit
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

make -s -C "$TOP" build/tests/walk.steps
cp --sparse=always "$DISTRO/disk" disk
stage install
stage programs
stage kdump --reboot
stage warm_reboot --reboot
rm disk

check "make install works in a clone, which is then deleted" installs_from_a_clone
check "that ptconvert converts the guest's core and vmcore" converts_both prefix/bin/ptconvert
check "the extract of the warm reboot's crash is read here" \
	grep -E '#[0-9]+ .* write_sysrq_trigger' <(prefix/bin/ptconvert report last-crash.extract 2>&1)
follow ptconvert.1 'A vmcore'
