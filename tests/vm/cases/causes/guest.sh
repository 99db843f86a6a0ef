# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Leave a core of each scene of the programs that /out/programs names.  Then crash the kernel
# by the scene in /out/kernel-scene.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/lib*.so* /lib
load
while read -r program; do
	cp "/out/$program" /usr/bin
	for scene in $("$program"); do
		core "$program-$scene.core" ptsnap record -- "$program" "$scene" </dev/null
	done
done </out/programs
unload

insmod /ptsnap_bugs.ko
load cpus=all
echo 1 >/proc/sys/kernel/panic_on_oops
sync
taskset 1 sh -c 'cat /out/kernel-scene >/sys/module/ptsnap_bugs/parameters/scene'
