# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The guests' kernels, all unpatched.  An entry holds "vmlinuz", "drivers" (what
# a guest loads), "build" (the KDIR for kbuild) if the module supports it, "kvm" (its
# drivers) in Debian's and, if the host's compiler will not do, "bin" (for the PATH).

# The headers expect to be installed under /usr/src.
relocate_headers()
{
	local link

	sed -i "s|/usr/src/|$PWD/usr/src/|g" "usr/src/linux-headers-$1/Makefile"
	# With no vmlinux there, kbuild skips module BTF, which needs pahole.
	rm -f "usr/src/linux-headers-$1/vmlinux"
	find usr/src -type l -lname '/*' | while read -r link; do
		ln -sfn "$PWD$(readlink "$link")" "$link"
	done
	ln -s "usr/src/linux-headers-$1" build
}

# copy_drivers RELEASE DIR MODULE...: with those that they need, named in loading order.
copy_drivers()
{
	local n=10 module

	mkdir "$2"
	PATH=$PATH:/sbin modprobe -d . -S "$1" -a --show-depends "${@:3}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xz -dcf "$module" >"$2/$n-$(basename "$module" .xz)"
			n=$((n + 1))
		done
}

pick_drivers()
{
	[ -e lib ] || ln -s usr/lib lib
	PATH=$PATH:/sbin depmod -b . "$1"
	copy_drivers "$1" drivers virtio_pci virtio_blk 9pnet_virtio 9p qemu_fw_cfg
	copy_drivers "$1" kvm kvm_amd
	# Without ".ko", a guest loads it only if its script does.
	xz -dcf "lib/modules/$1"/kernel/fs/overlayfs/overlay.ko* >drivers/overlay
	rm -rf "lib/modules/$1"
}

# unpack_kernel RELEASE PACKAGE...: those packages and the release's headers.
unpack_kernel()
{
	local headers=linux-headers-$1

	unpack_packages "${@:2}" "$headers" \
		"$(depends_on "$headers" '^linux-headers-.*-common')" \
		"$(depends_on "$headers" '^linux-kbuild-')"
	find . -mindepth 2 -name 'vmlinuz*' -type f -exec mv {} vmlinuz \;
	relocate_headers "$1"
	pick_drivers "$1"
}

fetch_kernel()
{
	local image

	apt_begin deb
	image=$(depends_on "$1" '^linux-image-')
	unpack_kernel "${image#linux-image-}" "$image"
	rm -rf apt
}

# Debian 11's is older than the module supports, so it needs no headers.
fetch_old_kernel()
{
	local image

	apt_begin deb bullseye
	image=$(depends_on linux-image-amd64 '^linux-image-')
	unpack_packages "$image"
	mv boot/vmlinuz* vmlinuz
	pick_drivers "${image#linux-image-}"
	rm -rf apt
}

# fetch_backported_kernel VERSION FLAVOUR: such a kernel wants Debian 13's gcc and C library.
fetch_backported_kernel()
{
	local release program gcc=x86_64-linux-gnu-gcc-14

	apt_begin deb trixie trixie-backports
	release=$(apt_private apt-cache pkgnames "linux-binary-$1." |
		sed -n "s/^linux-binary-\(.*deb13-$2\)$/\1/p" |
		sort -V | tail -n 1)
	unpack_kernel "$release" "linux-binary-$release" \
		"linux-modules-$release" "linux-base-$release" libc6 \
		gcc-14-x86-64-linux-gnu cpp-14-x86-64-linux-gnu
	for program in "usr/bin/$gcc" usr/libexec/gcc/*/14/cc1 \
		build/scripts/mod/modpost{,.real-lsb-64} build/scripts/basic/fixdep \
		build/tools/objtool/objtool{,.real-x86}; do
		wrap_in_loader "$program"
	done
	mkdir bin
	ln -s "../usr/bin/$gcc" bin/
	rm -rf apt
}

# fetch_linux_source VERSION SUITE: the ".orig" tarball of Debian's source package, which
# has none of Debian's patches.
fetch_linux_source()
{
	local version

	apt_begin deb-src "$2"
	version=$(apt_private apt-cache showsrc --only-source linux |
		sed -n "s/^Version: \($1\..*\)/\1/p" | sort -V | tail -n 1)
	apt_private apt-get source --only-source --download-only "linux=$version"
	tar -xf linux_*.orig.tar.xz --strip-components=1 --exclude='*.rst' --exclude='arch/*/boot/dts' \
		--exclude=Documentation/devicetree --exclude=tools/testing \
		--exclude='drivers/'{gpu,infiniband,media,net/ethernet,net/wireless,scsi,staging}'/*.[ch]'
	rm -rf apt linux_*
}

# Prints the upstream Linux tree from which the debug kernel, perf and checkpatch come.
rig_linux_source()
{
	cached linux-source-6.12 "fetching the source of Linux 6.12" fetch_linux_source 6.12 trixie
}

# These make gcc a third faster on other people's code, whose warnings are not our business.
QUICK_CFLAGS='-O1 -w -pipe -ftrack-macro-expansion=0 --param=ggc-min-heapsize=1000000'

# build_kernel SOURCE CONFIG...
build_kernel()
{
	ln -s "$1" source
	mkdir drivers
	unset MAKEFLAGS MFLAGS
	cat "${@:2}" >wanted.config
	make -C "$1" O="$PWD/build" KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
	# With NET but no INET, 6.12 does not link some unreachable TCP code.
	make -C build -j"$(nproc)" bzImage modules KCFLAGS="$QUICK_CFLAGS" \
		CFLAGS_request_sock.o=-D__reqsk_free=sys_ni_syscall
	cp build/arch/x86/boot/bzImage vmlinuz
}

# upstream_kernel NAME SOURCE CONFIG CPU-MINUTES
upstream_kernel()
{
	local configs=("$TOP/tests/vm/"{base,"$3"}.config)

	cached "linux-$1-$(digest "${configs[@]}")" \
		"building the $1 kernel (about $4 CPU-minutes, once)" build_kernel "$2" "${configs[@]}"
}

# rig_kernel NAME: prints the kernel's directory.
rig_kernel()
{
	local what="fetching Debian's Linux $1" source

	case $1 in
	5.10) cached linux-5.10 "$what" fetch_old_kernel ;;
	6.1) cached linux-6.1 "$what" fetch_kernel linux-image-amd64 ;;
	6.12) cached linux-6.12 "$what" fetch_kernel linux-image-6.12-amd64 ;;
	7.2 | 7.3) cached "linux-$1" "$what" fetch_backported_kernel "$1" amd64 ;;
	7.3-rt) cached "linux-$1" "$what" fetch_backported_kernel 7.3 rt-amd64 ;;
	arm64-* | ppc64le-*) rig_foreign_kernel "$1" ;;
	debug) source=$(rig_linux_source) && upstream_kernel debug "$source" debug 8 ;;
	6.18)
		"$TOP/tests/install-packages" btf >&2 &&
			source=$(cached linux-source-6.18 "fetching the source of Linux 6.18" \
				fetch_linux_source 6.18 trixie-backports) &&
			upstream_kernel 6.18 "$source" full 15
		;;
	*) die "there is no kernel '$1'; choose 5.10, 6.1, 6.12, 6.18, 7.2, 7.3, 7.3-rt or debug" ;;
	esac
}

fetch_vmlinux()
{
	apt_begin deb
	apt_private apt-get download "linux-image-$1-dbg"
	# tar stops at that file, which breaks the pipe.
	tar -xO --occurrence "./usr/lib/debug/boot/vmlinux-$1" < <(dpkg-deb --fsys-tarfile ./*.deb) >vmlinux
	rm -rf apt ./*.deb
}

# rig_vmlinux NAME: prints the directory that holds its vmlinux, with debuginfo.
rig_vmlinux()
{
	local map

	map=$(echo "$(rig_kernel "$1")"/boot/System.map-*)
	cached "vmlinux-${map##*/System.map-}" "fetching the debuginfo of Linux $1 (about 1 GB)" \
		fetch_vmlinux "${map##*/System.map-}"
}
