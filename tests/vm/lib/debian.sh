# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's packages, unpacked rather than installed: installing a kernel or
# kexec-tools would change how the host boots.  A private apt state follows the
# host's own Debian mirror, adds its sources, and needs no root.

# Prints "URI SUITE" for each of the host's Debian sources.  Linux 6.12 is only
# in the security suite, so if that is missing it is taken to be beside the rest.
debian_mirrors()
{
	# shellcheck disable=SC2016 # apt expands these
	local targets=(apt-get indextargets --format '$(REPO_URI) $(RELEASE)'
		'Component: main' 'Created-By: Packages')

	# Only downloaded lists tell whose a source is.
	{
		"${targets[@]}" 'Origin: Debian' | grep . ||
			"${targets[@]}" --no-release-info | grep '/debian[-a-z]*/ bookworm'
	} | sort -u | awk '
		{ print }
		$2 ~ /-security$/ { secure = 1 }
		$2 !~ /-/ { main = $1 }
		END {
			if (!secure && sub(/\/$/, "-security/", main))
				print main, "bookworm-security"
		}'
}

# apt_private TOOL [ARG...]: run apt-get or apt-cache on the state in ./apt,
# for amd64 or for APT_ARCHITECTURE.
apt_private()
{
	"$1" -o "Dir::State::Lists=$PWD/apt/lists" \
		-o "Dir::Cache=$PWD/apt/cache" \
		-o "Dir::Etc::SourceList=$PWD/apt/sources.list" \
		-o "Dir::Etc::SourceParts=$PWD/apt/none" \
		-o Dir::State::Status=/dev/null \
		-o "APT::Sandbox::User=$(id -un)" \
		-o "APT::Architecture=${APT_ARCHITECTURE:-amd64}" \
		-o "APT::Architectures=${APT_ARCHITECTURE:-amd64}" \
		-o Acquire::Retries=3 "${@:2}"
}

# apt_begin deb|deb-src [SUITE...]: make a fresh state, for the host's suites or
# for those.  Mirrors drop old versions, so each fetch resolves its own.
apt_begin()
{
	local key=/usr/share/keyrings/debian-archive-keyring.gpg

	mkdir -p apt/lists/partial apt/cache/archives/partial apt/none
	debian_mirrors | awk -v suites="${*:2}" '
		!suites { print }
		suites && $2 !~ /-/ && !n++ {
			for (i = split(suites, suite); i; i--)
				print $1, suite[i]
		}' | sed "s|.*|$1 [signed-by=$key] & main|" >apt/sources.list
	if [ ! -s apt/sources.list ]; then
		echo "apt knows no mirror of Debian 12; add one to its sources"
		return 1
	fi
	apt_private apt-get update
}

# depends_on PACKAGE PATTERN: its first dependency that matches.
depends_on()
{
	apt_private apt-cache depends "$1" |
		sed -n 's/^ *|\?Depends: //p' | grep -E "$2" | sed -n 1p
}

# unpack_packages PACKAGE...: into the current directory.
unpack_packages()
{
	local deb

	apt_private apt-get download "$@"
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# Make a program of a newer release start through that release's loader.
wrap_in_loader()
{
	local libs=$PWD/usr/lib/x86_64-linux-gnu program

	program=$(realpath "$1")
	mv "$program" "$program.elf"
	cat >"$program" <<-END
		#!/bin/sh
		exec "$libs/ld-linux-x86-64.so.2" --library-path "$libs" \\
			--argv0 "\$0" "$program.elf" "\$@"
	END
	chmod +x "$program"
}

fetch_makedumpfile()
{
	apt_begin deb trixie
	unpack_packages makedumpfile libc6 libzstd1
	wrap_in_loader usr/bin/makedumpfile
	rm -rf apt
}

# Debian 12's has no zstd.  Prints the directory that holds Debian 13's usr/bin/makedumpfile.
rig_makedumpfile()
{
	cached makedumpfile "fetching Debian 13's makedumpfile" fetch_makedumpfile
}
