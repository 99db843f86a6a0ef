# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What a signed module does under lockdown.  That cannot be undone, so each load has a boot.

# load_under LEVEL PARAMETERS: leaves us in its directory.
load_under()
{
	cd "$(mktemp -d "$DIR/$1.XXX")" || exit
	echo "$2" >parameters
	boot . "$CASE/guest.sh" --kernel "$KERNEL" --bare --memory 512 \
		--append "level=$1 memmap=32M\$0x10000000 reserve_mem=4M:4M:ptsnap"
}

# was_refused WHY
was_refused()
{
	[ ! -e loaded ] && [ ! -s probes ] && grep -- "$1" log
}

load_under integrity cpus=all
check "under integrity, the CPUs are recorded" equal "$(<loaded)" 2
check "under integrity, the probes are set" grep -w oops_enter probes
load_under integrity 'mem_address=0x10000000 mem_size=1M'
check "under integrity, mem_address is refused" was_refused 'Lockdown: .*unsafe module parameters'

load_under confidentiality ''
check "under confidentiality, the module sets no probe" equal "$(<loaded) $(wc -l <probes)" '0 0'
check "under confidentiality, a process's core has its trace" \
	equal "$(reported walk.core .fault.function)" crash_here
load_under confidentiality cpus=all
check "under confidentiality, cpus= is refused" was_refused 'ptsnap: cpus=.*lockdown'
[ "$KERNEL" != 6.1 ] || return 0
load_under confidentiality mem_name=ptsnap
check "under confidentiality, reserved memory is refused" \
	was_refused 'ptsnap: cannot keep a crash.*lockdown'
