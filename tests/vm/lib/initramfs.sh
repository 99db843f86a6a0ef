# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The guest's root filesystem.

# add_libraries ROOT PROGRAM...: the host's own, at the host's paths, so that a
# guest's core decodes on the host with no options.
add_libraries()
{
	local library

	# A static one needs none, and ldd says so.
	ldd "${@:2}" 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u |
		while read -r library; do
			install -D "$library" "$1$library"
		done
}

# start_root ROOT KERNEL-DIR TOOLS-DIR INIT: what any guest needs to boot.
start_root()
{
	mkdir -p "$1"/{bin,dev,proc,sys,tmp,drivers}
	cp "$3/bin/busybox" "$1/bin"
	ln -s busybox "$1/bin/sh"
	cp -r "$2/drivers" "$1"
	install "$4" "$1/init"
}

# pack_root ROOT: writes ROOT.cpio.
pack_root()
{
	chmod -R go+rX "$1"
	chmod 1777 "$1/tmp"
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0) >"$1.cpio"
	rm -rf "$1"
}

# make_capture_root ROOT KERNEL-DIR TOOLS-DIR: for the kernel that kdump starts.
make_capture_root()
{
	start_root "$1" "$2" "$3" "$TOP/tests/vm/guest/capture"
	rm -f "$1"/drivers/*{9p,netfs,fscache,overlay}*
	pack_root "$1"
}

# make_root ROOT KERNEL-DIR TOOLS-DIR PROGRAM...: the caller packs it.
make_root()
{
	local runtime=/lib/x86_64-linux-gnu library

	start_root "$1" "$2" "$3" "$TOP/tests/vm/guest/init"
	mkdir -p "$1"/{etc,out,rig,root,usr/bin}
	cp "${@:4}" "$TOP/tests/vm/guest/dump-me" "$1/usr/bin"
	add_libraries "$1" "${@:4}"
	# What a test's own C or C++ program is likely to need.
	for library in "$runtime"/lib{m.so.6,gcc_s.so.1,stdc++.so.6}; do
		install -D "$library" "$1$library"
	done
	printf '%s:x:%s:%s::/tmp:/bin/sh\n' root 0 0 user 1000 1000 \
		other 1001 1001 nobody 65534 65534 >"$1/etc/passwd"
	printf '%s:x:%s:\n' root 0 user 1000 other 1001 nogroup 65534 \
		>"$1/etc/group"
}
