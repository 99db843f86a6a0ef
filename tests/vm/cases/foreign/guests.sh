# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Booting an arm64 or a ppc64le guest in the current directory, which is its /out.

# shellcheck source=tests/vm/lib/monitor.sh
. "$TOP/tests/vm/lib/monitor.sh"

# Prints QEMU's name and its first arguments.  Its own way to sign pointers is the quicker one.
foreign_machine()
{
	case ${1##*-} in
	radix) echo qemu-system-ppc64 -M pseries -cpu power9 ;;
	hash) echo qemu-system-ppc64 -M pseries -cpu power8 ;;
	52) echo qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off ;;
	*) echo qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off,lpa2=off ;;
	esac
}

# make_foreign_root ARCH KERNEL-DIR SCRIPT
make_foreign_root()
{
	local tools

	tools=$(rig_foreign_tools "$1") || return
	mkdir -p root/{bin,dev,lib,out,proc,sys,tmp}
	cp "$tools"/{bin/busybox,sbin/kexec} root/bin
	cp -L "$tools"/{,usr/}lib/*-linux-gnu/{ld*.so.?,lib{c,z,lzma,zstd,xen*,yajl,bz2,lzo2}.so*} root/lib 2>/dev/null
	ln -s lib root/lib64
	ln -s busybox root/bin/sh
	cp -r "$2/drivers" root
	install "$TOP/tests/vm/guest/foreign-init" root/init
	cp "$3" root/script
	pack_root root
}

# run_foreign_guest KERNEL SCRIPT: leaves console.log.  The command "dump-me" leaves live.elf
# and live.zlib, and kdump leaves vmcore.
run_foreign_guest()
{
	local arch=${1%%-*} linux qemu guest console=ttyAMA0 reserved=256M

	linux=$(rig_kernel "$1") && make_foreign_root "$arch" "$linux" "$2" || return
	[ "$arch" = arm64 ] || console=hvc0 reserved=512M
	[ ! -e "$linux/System.map" ] || ln -s "$linux/System.map" .
	cp "$linux/vmlinuz" .
	truncate -s 1M disk
	read -ra qemu < <(foreign_machine "$1")
	monitor_create "$PWD/monitor"
	timeout --foreground --kill-after=5 900 "${qemu[@]}" -accel tcg -smp 2 -m $((${reserved%M} + 512)) \
		-nic none -nodefaults -display none -no-reboot -qmp pipe:monitor -serial file:console.log \
		-kernel vmlinuz -initrd root.cpio -drive file=disk,format=raw,if=virtio \
		-append "console=$console panic=-1 cryptomgr.notests crashkernel=$reserved" \
		-virtfs local,path=.,mount_tag=out,security_model=none,multidevs=remap </dev/null &
	guest=$!
	monitor_attach $guest
	until [ -e ready ] || ! kill -0 $guest 2>/dev/null; do
		sleep 1
	done
	[ -e ready ] && monitor_dump "$PWD/live.elf" elf && monitor_dump "$PWD/live.zlib" zlib
	touch dumped
	wait $guest
}
