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

# apt_private TOOL [ARG...]: run apt-get or apt-cache on the state in ./apt.
apt_private()
{
	"$1" -o "Dir::State::Lists=$PWD/apt/lists" \
		-o "Dir::Cache=$PWD/apt/cache" \
		-o "Dir::Etc::SourceList=$PWD/apt/sources.list" \
		-o "Dir::Etc::SourceParts=$PWD/apt/none" \
		-o Dir::State::Status=/dev/null \
		-o "APT::Sandbox::User=$(id -un)" \
		-o Acquire::Retries=3 "${@:2}"
}

# apt_begin deb|deb-src [SUITE]: make a fresh state, for the host's suites or
# for another release and its backports.  Mirrors drop old versions, so each
# fetch resolves its own.
apt_begin()
{
	local key=/usr/share/keyrings/debian-archive-keyring.gpg

	mkdir -p apt/lists/partial apt/cache/archives/partial apt/none
	debian_mirrors | awk -v suite="${2-}" '
		!suite { print }
		suite && $2 !~ /-/ && !n++ {
			print $1, suite
			print $1, suite "-backports"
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
		sed -n 's/^ *|\?Depends: //p' | grep -m 1 -E "$2"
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
