# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's kernels and programs for arm64 and ppc64le.  Such a kernel's name is
# ARCH-PAGES-VERSION-MMU, where MMU says how the processor is to translate addresses.

debian_architecture()
{
	[ "$1" = ppc64le ] && echo ppc64el || echo "$1"
}

# foreign_image ARCH PAGES VERSION: prints a pattern for its release, and its suite if not the host's.
foreign_image()
{
	local flavour=${1/ppc/powerpc}

	case $1-$2-$3 in
	arm64-4k-* | ppc64le-4k-* | ppc64le-64k-6.1) ;;
	*) flavour+=-$2 ;;
	esac
	case $3 in
	5.10) echo "5\.10\.0-[0-9]*-$flavour" bullseye ;;
	6.1) echo "6\.1\.0-[0-9]*-$flavour" ;;
	6.12) echo "6\.12\.[0-9]*+deb12-$flavour" ;;
	*) echo "${3/./\\.}\.[0-9]*+deb13-$flavour" trixie-backports ;;
	esac
}

# fetch_foreign_kernel ARCH PAGES VERSION
fetch_foreign_kernel()
{
	local suite pattern release map

	read -r pattern suite < <(foreign_image "$@")
	APT_ARCHITECTURE=$(debian_architecture "$1")
	apt_begin deb "$suite"
	release=$(apt_private apt-cache pkgnames linux-image- |
		sed -n "s/^linux-image-\($pattern\)$/\1/p" | sort -V | tail -n 1)
	if [ "$suite" = trixie-backports ]; then
		unpack_packages "linux-"{binary,modules,base}"-$release"
	else
		unpack_packages "linux-image-$release"
	fi
	find . -mindepth 2 -name 'vmlinu[xz]*' -type f -exec mv {} vmlinuz \;
	[ -e lib ] || ln -s usr/lib lib
	PATH=$PATH:/sbin depmod -b . "$release"
	copy_drivers "$release" drivers virtio_pci 9pnet_virtio 9p
	copy_drivers "$release" disk virtio_blk
	if ! find . -name 'config*' -type f -exec cat {} + | grep -x CONFIG_KALLSYMS_ALL=y; then
		map=./usr/lib/debug/boot/System.map-$release
		apt_private apt-get download "linux-image-$release-dbg"
		# tar stops at that file, which breaks the pipe.
		tar -xO --occurrence "$map" < <(dpkg-deb --fsys-tarfile ./*.deb) >System.map
	fi
	rm -rf apt ./*.deb lib usr
}

# rig_foreign_kernel NAME: the entry has "System.map" if the kernel's kallsyms lacks variables.
rig_foreign_kernel()
{
	local arch pages version

	IFS=- read -r arch pages version _ <<<"$1"
	cached "linux-$arch-$pages-$version" "fetching Debian's Linux $version for $arch, with $pages pages" \
		fetch_foreign_kernel "$arch" "$pages" "$version"
}

# fetch_foreign_root ARCH PACKAGE...: those and all that they need, unpacked.
fetch_foreign_root()
{
	local deb link

	# shellcheck disable=SC2034 # for apt_private
	APT_ARCHITECTURE=$(debian_architecture "$1")
	apt_begin deb
	apt_private apt-get install -y --download-only --no-install-recommends "${@:2}"
	for deb in apt/cache/archives/*.deb; do
		dpkg-deb -x "$deb" .
	done
	find . -type l -lname '/*' | while read -r link; do
		ln -sfnr ".$(readlink "$link")" "$link"
	done
	rm -rf apt usr/share/{doc,locale,man}
}

# rig_foreign_tools ARCH: prints a root with busybox and kexec.
rig_foreign_tools()
{
	cached "guest-tools-$1" "fetching busybox and kexec for $1" \
		fetch_foreign_root "$1" busybox-static kexec-tools
}

# Prints a root with the libraries that the tools need on arm64.
rig_arm64_sysroot()
{
	local packages

	mapfile -t packages < <(grep -oE '\b(lib|zlib)[^ ]*-dev' "$TOP/tests/packages/tools" | grep -v libipt)
	cached "sysroot-arm64-$(digest "$TOP/tests/packages/tools")" "fetching arm64's libraries" \
		fetch_foreign_root arm64 "${packages[@]}"
}
