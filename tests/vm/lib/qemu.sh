# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's QEMU, with our model of the PT unit.

# Every file of QEMU's begins with osdep.h, which takes longer to parse than most of them do.
precompile_osdep()
{
	local command

	command=$(ninja -t commands qemu-system-x86_64 | sed -n 's| -MD .* \.\./source/util/id\.c$||p')
	ninja config-poison.h
	mkdir -p qemu
	# A second #include of it looks for the header beside the precompiled one.
	ln -s ../../source/include/qemu/osdep.h qemu
	eval "$command -o qemu/osdep.h.gch -c ../source/include/qemu/osdep.h"
}

# build_qemu COMPILER PATCH...
build_qemu()
{
	apt_begin deb-src
	apt_private apt-get source --download-only qemu
	dpkg-source --no-check -x qemu_*.dsc source
	cat "${@:2}" | patch -d source -p1
	mkdir build
	(
		cd build || exit
		../source/configure --target-list=x86_64-softmmu --enable-tcg --cc="$1" \
			--without-default-features --without-default-devices \
			--with-devices-x86_64=ptsnap --enable-virtfs \
			--enable-attr --enable-cap-ng --disable-fdt \
			--disable-debug-info --disable-qom-cast-debug \
			--disable-stack-protector --disable-werror \
			--enable-trace-backends=nop --disable-install-blobs \
			--with-git-submodules=ignore
		precompile_osdep
		ninja -j"$(nproc)" qemu-system-x86_64
	)
	mv build/qemu-system-x86_64 .
	rm -rf apt build source qemu_*
}

# Prints the directory that holds qemu-system-x86_64.
rig_qemu()
{
	local patches=("$TOP"/tests/vm/qemu/*.patch) compiler=$TOP/tests/vm/qemu/cc

	cached "qemu-$(digest "$compiler" "${patches[@]}")" \
		"building QEMU with a PT unit (about three CPU-minutes, once)" \
		build_qemu "$compiler" "${patches[@]}"
}
