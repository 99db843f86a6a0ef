# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A whole Debian 12 with systemd, DKMS and kdump, as a guest's root.  Making it needs root.

# The guest has no network, so it starts with all that the two packages depend on.
DISTRO_PACKAGES=(systemd-sysv systemd-coredump udev dbus kmod procps sudo zstd xz-utils
	initramfs-tools linux-image-amd64 linux-headers-amd64 dkms kdump-tools makedumpfile
	libarchive13 libbpf1 libdebuginfod1 libdeflate0 libdw1 libipt2 libjson-c5 liblzo2-2
	libsnappy1v5 libtracefs1 libzydis4.0)
# And with what the manual's examples and "make check-hardware" run.
DISTRO_PACKAGES+=(busybox-static elfutils gdb jq libkdumpfile10 make pkg-config python3 trace-cmd)

# in_distro ROOT COMMAND...
in_distro()
{
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -ec 'mount -t proc none "$0/proc"; mount --rbind /dev "$0/dev"
		exec chroot "$0" "$@"' "$1" env DEBIAN_FRONTEND=noninteractive LC_ALL=C "${@:2}"
}

# bootstrap RELEASE [OPTION...]: the least of a Debian, in ./root.  It starts no service.
bootstrap()
{
	debian_mirrors | sed "s/ bookworm/ $1/; s/.*/deb & main/" >sources.list &&
		debootstrap --variant=minbase "${@:2}" "$1" root \
			"$(awk '$3 !~ /-/ { print $2; exit }' sources.list)" &&
		mv sources.list root/etc/apt &&
		printf '#!/bin/sh\nexit 101\n' | install /dev/stdin root/usr/sbin/policy-rc.d
}

build_distro()
{
	bootstrap bookworm

	# An emulated depmod or udev is slow, so leave out the drivers that no guest has.
	printf 'path-exclude /lib/modules/*/kernel/%s/*\n' sound 'drivers/[c-u]*' drivers/video \
		'net/[a-z]*' >root/etc/dpkg/dpkg.cfg.d/drivers
	mkdir -p root/etc/initramfs-tools/conf.d
	echo MODULES=list >root/etc/initramfs-tools/conf.d/list
	in_distro root apt-get update
	in_distro root apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
		"${DISTRO_PACKAGES[@]}"
	in_distro root apt-get clean
	rm -r root/usr/sbin/policy-rc.d root/var/lib/apt/lists/*

	printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >>root/etc/initramfs-tools/modules
	in_distro root update-initramfs -u
}

# The guest's counterpart of tests/vm/guest/init is a service.
pack_distro()
{
	local release units=root/etc/systemd/system

	cp -a "$1/root" .
	install "$TOP/tests/vm/guest/distro-init" root/usr/local/sbin
	cp "$TOP/tests/vm/guest/distro-init.service" $units
	ln -s ../distro-init.service $units/multi-user.target.wants
	# Nothing else may use the serial ports, or the emulator's time.
	rm -r $units/timers.target.wants
	ln -s /dev/null $units/getty.target
	ln -s /dev/null $units/serial-getty@.service
	echo guest >root/etc/hostname
	echo '127.0.0.1 localhost guest' >root/etc/hosts
	in_distro root systemd-machine-id-setup
	in_distro root useradd --create-home user
	echo 'user ALL=(ALL) NOPASSWD: ALL' >root/etc/sudoers.d/user
	echo blacklist ahci >root/etc/modprobe.d/ahci.conf

	# kdump-tools would do this at the first boot, and take minutes over it.
	release=$(ls root/lib/modules)
	in_distro root /etc/kernel/postinst.d/kdump-tools "$release"
	cp root/etc/kdump/sysctl.conf "root/var/lib/kdump/latest_sysctls-$release"

	cp root/boot/vmlinuz-* vmlinuz
	cp root/boot/initrd.img-* initrd
	mke2fs -q -t ext4 -d root disk 4G
	rm -rf root
}

# Prints the directory that holds "disk", "vmlinuz" and "initrd".
rig_distro()
{
	local name tree

	name=debian-12-$(digest <(echo "${DISTRO_PACKAGES[@]}"))
	tree=$(cached "$name" "installing Debian 12 into a directory (once)" build_distro) || exit
	cached "$name-disk-$(digest "$TOP"/tests/vm/guest/distro-init*)" \
		"making a disk of it" pack_distro "$tree"
}
