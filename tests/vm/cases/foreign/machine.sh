# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Booting an arm64 or a ppc64le guest in the current directory, which is its /out.

# mmu_sign KERNEL: what its console or its vmcoreinfo must then say.
mmu_sign()
{
	case ${1##*-} in
	radix) echo 'radix-mmu: Mapped' ;;
	hash) echo 'hash-mmu: Initializing' ;;
	*) printf 'NUMBER(TCR_EL1_T1SZ)=0x%x\n' $((64 - ${1##*-})) ;;
	esac
}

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

# spoil_driver ARCH FILE: make virtblk_done() load from address 0, before it has made a frame.
spoil_driver()
{
	local text start code='\x00\x00\x80\xd2\x00\x00\x40\xf9'

	[ "$1" = arm64 ] || code='\x00\x00\x60\x38\x00\x00\x63\xe8'
	text=$(readelf -SW "$2" | sed -n 's/.*\] \.text  *PROGBITS  *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
	start=$(readelf -sW "$2" | awk '$NF == "virtblk_done" { print $2 }')
	printf '%b' "$code" | dd of="$2" bs=1 seek=$((0x$text + 0x$start + 16)) conv=notrunc status=none
	# That is the end of its signature, which no longer holds.
	truncate -s -1 "$2"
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
	install "$3" root/init
	pack_root root
}

# run_foreign_guest KERNEL SCRIPT: leaves live.elf, live.zlib, vmcore and console.log.
run_foreign_guest()
{
	local arch=${1%%-*} linux qemu guest console=ttyAMA0 reserved=256M

	linux=$(rig_kernel "$1") && make_foreign_root "$arch" "$linux" "$2" || return
	[ "$arch" = arm64 ] || console=hvc0 reserved=512M
	[ ! -e "$linux/System.map" ] || ln -s "$linux/System.map" .
	cp "$linux/vmlinuz" .
	cp "$linux"/disk/*virtio_blk.ko faulty.ko
	spoil_driver "$arch" faulty.ko
	echo text >small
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
	until [ -e ready ] || ! kill -0 $guest; do
		sleep 1
	done
	[ -e ready ] && monitor_dump "$PWD/live.elf" elf && monitor_dump "$PWD/live.zlib" zlib
	touch dumped
	wait $guest
	[ -e vmcore ] || { tail -n 25 console.log && false; }
}
