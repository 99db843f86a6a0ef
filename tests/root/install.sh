# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Documentation/installing.md, as a user of a fresh Debian would follow it.  This is a
# chroot on the host's kernel, so the module is built and installed but never loaded.

CHECKOUT=/home/user/ptsnap

prepare()
{
	bootstrap "$SUITE" --include=git,make,sudo,xz-utils || return
	apt-config dump Acquire | grep -E '::(Proxy|Check-)' >root/etc/apt/apt.conf.d/host
	printf '%s\n' 'APT::Get::Assume-Yes "true";' 'APT::Install-Recommends "false";' \
		'DPkg::Options:: "--force-unsafe-io";' >root/etc/apt/apt.conf.d/unattended
	printf '%s\n' 'user ALL=(ALL) NOPASSWD: ALL' 'Defaults !fqdn, env_keep += DEBIAN_FRONTEND' \
		>root/etc/sudoers.d/user
	# DKMS builds for the running kernel, which here is to be Debian's.
	install /dev/stdin root/usr/local/bin/uname <<-'END'
		#!/bin/sh
		[ "$*" = -r ] && ls /lib/modules 2>/dev/null || exec /bin/uname "$@"
	END
	in_distro root apt-get update && in_distro root useradd --create-home user &&
		git clone -q "file://$TOP" "root$CHECKOUT" && in_distro root chown -R user: $CHECKOUT
}

as_user()
{
	in_distro root runuser -u user -- env -C $CHECKOUT TOP=$CHECKOUT MAKEFLAGS="-j$(nproc)" \
		bash -c ". tests/lib.sh; . tests/manual.sh; $1"
}

# converts_samples PTCONVERT
converts_samples()
{
	local sample

	rm -rf root/samples
	mkdir root/samples
	for sample in core walk vmcore; do
		xz -dc "$TOP/tests/samples/v1/$sample.xz" >root/samples/$sample
	done
	says 3 '2 raw PT streams' in_distro root env -C /samples "$1" vmcore -o vmcore.d &&
		in_distro root env -C /samples "$1" core -o core.d &&
		says 0 '^give_up crash_here$' open_calls root/samples/core.d/trace.dat 0 &&
		(cd root/samples && grep -E ' (vm)?core' "$TOP/tests/samples/v1/streams.sha256" | sha256sum -c)
}

check "a fresh $SUITE has the checkout" prepare
as_user 'follow installing.md "From source"'
check "the ptconvert that make install left converts the samples" \
	converts_samples /usr/local/bin/ptconvert
as_user 'follow installing.md Removing'
check "removing as the manual says leaves nothing" equal \
	"$(find root/{usr,var/lib/dkms} \( -name '*ptsnap*' -o -name 'ptconvert*' \))" ""
as_user 'follow installing.md "Debian packages"'
check "the package's ptconvert converts the samples" converts_samples /usr/bin/ptconvert
check "DKMS has built the module" says 0 '^ptsnap/.*: installed' in_distro root dkms status

# Neither release's real-time kernel has preemptible tracepoints.
skips_a_kernel()
{
	local release

	says 0 'does not build for Linux .*rt-amd64' \
		in_distro root apt-get install linux-headers-rt-amd64 || return
	release=$(basename root/lib/modules/*-rt-amd64)
	says 0 PREEMPT_RT in_distro root /etc/kernel/postinst.d/dkms "$release" &&
		equal "$(in_distro root dkms status | grep -c -e -rt-)" 0
}

check "a kernel that the module cannot be built for is installed without it" skips_a_kernel
rm -rf root
