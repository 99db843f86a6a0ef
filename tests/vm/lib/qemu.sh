# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's QEMU, with our model of the PT unit.

build_qemu()
{
	apt_begin deb-src
	apt_private apt-get source --download-only qemu
	dpkg-source --no-check -x qemu_*.dsc source
	cat "$@" | patch -d source -p1
	mkdir build
	(
		cd build || exit
		../source/configure --target-list=x86_64-softmmu --enable-tcg \
			--without-default-features --without-default-devices \
			--with-devices-x86_64=ptsnap --enable-virtfs \
			--enable-attr --enable-cap-ng --disable-fdt \
			--disable-debug-info --disable-qom-cast-debug \
			--disable-stack-protector --disable-werror \
			--enable-trace-backends=nop --disable-install-blobs \
			--with-git-submodules=ignore
		ninja -j"$(nproc)" qemu-system-x86_64
	)
	mv build/qemu-system-x86_64 .
	rm -rf apt build source qemu_*
}

# Prints the directory that holds qemu-system-x86_64.
rig_qemu()
{
	local patches=("$TOP"/tests/vm/qemu/*.patch)

	cached "qemu-$(digest "${patches[@]}")" \
		"building QEMU with a PT unit (about six CPU-minutes, once)" \
		build_qemu "${patches[@]}"
}
