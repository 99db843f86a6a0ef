# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Snapshots and timings from a processor's own PT unit.  This also runs on its owner's machine,
# so it dumps no core, and changes no setting.

# shellcheck source=tests/lib.sh
. /out/lib.sh

cp /out/at-fault /out/cost /out/probes /out/timing /out/victim /out/walk /usr/bin
cd /tmp || exit
insmod /ptsnap.ko && mount -t perffs none /sys/kernel/perf || exit

at-fault /out/unwrapped ptsnap record -m 1024 -- walk
at-fault /out/wrapped ptsnap record -m 4 -- walk
at-fault /out/one-page ptsnap record -m 1 -- walk
ptsnap record -m 1024 -- at-fault /out/inherited walk
at-fault /out/threads ptsnap record -- victim crash 3
at-fault /out/turns ptsnap record -m 1024 -- timing turns
at-fault /out/linger ptsnap record -- timing linger
for probe in retpoline longjmp deferred; do
	at-fault /out/$probe ptsnap record -- probes $probe
done

# hundredths COMMAND...: the least time of three runs.
hundredths()
{
	for _ in 1 2 3; do
		command time -f %e "$@" 2>&1 >/dev/null | tr -d .
	done | sort -n | head -n 1
}

# Enough text to keep gzip busy for half a second.
seq 20000 >text
while [ "$(hundredths gzip -c text)" -lt 50 ]; do
	cat text text >longer && mv longer text
done

# measure NAME COMMAND...: how long it takes with and without PT, and a full default buffer.
measure()
{
	name=$1
	shift
	echo "$name $(hundredths "$@") $(hundredths ptsnap record -- "$@")" >>/out/times
	ptsnap record -- "$@" >/dev/null &
	sleep 0.3
	kill -STOP $! && ptsnap snapshot -o "/out/$name" $!
	kill -9 $!
	wait $! 2>/dev/null
}

measure gzip gzip -c text
# shellcheck disable=SC2016 # awk's own
measure awk awk '{ sum += $1 } END { print sum }' text
for action in syscall switch fork; do
	echo "$action $(cost $action) $(ptsnap record -- cost $action)" >>/out/times
done
