# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores among bystanders, while the whole machine is recorded.  Then crashes inside a cut.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /out/bystander /out/tenant /usr/bin
load freeze_on_warn=Y
grep -F '[ptsnap]' /proc/kallsyms | sort >/out/symbols
ptsnap record --machine -m 512

core alone.core walk
core 32-bit.core walk32
taskset 1 bystander &
first=$!
taskset 2 bystander &
second=$!
(tenant migrate walk >/out/moves) 2>/dev/null
end $first
end $second
cat "$PERFFS"/intel_pt:cpu-1:* >cpu
cp cpu /out
keep crowded.core
[ -e /out/in-cut ] || exit 0

insmod /ptsnap_in_cut.ko
taskset -p 1 $$ >/dev/null

# die_by WAY: two tasks take turns on CPU 1.
die_by()
{
	taskset 2 bystander &
	first=$!
	taskset 2 bystander &
	eventually is_running $first bystander && eventually is_running $! bystander && sleep 0.2
	echo "$1" >/sys/module/ptsnap_in_cut/parameters/by
	end $!
	end $first
}

die_by warn
cat "$PERFFS"/intel_pt:cpu-1:* >/out/nmi
set_parameter frozen N
core after-nmi.core taskset 2 tenant slept 0
sync
die_by panic
