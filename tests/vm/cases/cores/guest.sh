# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Crash recorded programs in every way, and leave their cores for the host.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

# A busy host stretches each stay in the kernel, whose MTC packets would then fill small traces.
echo 0 >/proc/sys/debug/exception-trace
perf record -q -e intel_pt/mtc_period=9/u --per-thread -m ,256 -o /scratch/perf.data walk 2>/dev/null
cp /scratch/perf.data /out
rm /cores/core

core plain victim crash 1
load

core unwrapped ptsnap record -m 256 -- walk
core wrapped ptsnap record -m 4 -- walk
core one-page ptsnap record -m 1 -- walk
core inherited ptsnap record -m 256 -- sh -c 'walk; true'
core 32-bit ptsnap record -m 256 -- walk32
core by-perf perf record -e intel_pt//u --per-thread --detached -m 4 walk
core smashed ptsnap record -- smash

core one-listed ptsnap record -- victim crash 3
set_parameter core_files Y
core threads ptsnap record -- victim crash 3
core elsewhere ptsnap record -- victim crash-elsewhere 2
core many ptsnap record -m 4 -- victim crash 500
core forked ptsnap record -- victim fork
core vforked ptsnap record -- victim vfork
core execed ptsnap record -- victim exec-from-thread 2
core handled ptsnap record -- victim handler
core odd-code ptsnap record -- victim odd-code
core namespaced ptsnap record -- unshare -p -f sh -c 'victim crash 1; true'

set_parameter core_files 0
core unlisted ptsnap record -- victim crash 1
set_parameter core_files 1

core filtered perf record -e intel_pt//u --detached --no-inherit \
	--filter 'filter descend @ /usr/bin/walk' walk
core terms perf record -e intel_pt/noretcomp,mtc=0,psb_period=1/u --detached \
	sh -c 'walk; true'

echo '|/bin/dd of=/cores/core' >/proc/sys/kernel/core_pattern
core piped ptsnap record -m 256 -- walk
core piped-threads ptsnap record -- victim crash 3

# limited NAME KIB COMMAND...: with that RLIMIT_CORE.
limited()
{
	core "$1" sh -c "ulimit -c $(($2 * 2)); shift 2; exec \"\$@\"" sh "$@"
}

kib()
{
	echo $((($(stat -c %s "/out/$1") + 1023) / 1024))
}

for kind in pipe file; do
	core "limit-$kind" walk
	size=$(kib "limit-$kind")
	for spare in 0 4 32 1024; do
		limited "limit-$kind-$spare" $((size + spare)) \
			ptsnap record -m 256 -- walk
	done
	echo /cores/core >/proc/sys/kernel/core_pattern
done
limited sparse 2048 ptsnap record -- victim sparse 16
limited cut 64 ptsnap record -- victim crash 0

# on_small_disk NAME KIB: a recorded core, on a disk of that size.
on_small_disk()
{
	mount -t tmpfs -o "size=$2k" none /small
	(ptsnap record -m 256 -- walk || true) 2>/dev/null
	cp /small/core "/out/$1"
	umount /small
}

# Where a stack starts decides how many pages it takes.
echo 0 >/proc/sys/kernel/randomize_va_space
mkdir /small
echo /small/core >/proc/sys/kernel/core_pattern
mount -t tmpfs none /small
(walk || true) 2>/dev/null
used=$(du -k /small/core | cut -f1)
umount /small
for spare in 4 48; do
	on_small_disk "disk-$spare" $((used + spare))
done
# Half of this must hold the vDSO and a whole period of the trace.
on_small_disk disk-too-small $((used * 3 / 4))
echo '|/bin/dd of=/small/core' >/proc/sys/kernel/core_pattern
on_small_disk disk-piped $(($(kib limit-pipe) + 16))

check "the module unloads after all those cores" unload
