# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Real servers and runtimes, from the host's /usr, each of which logs its own crash.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

cp /usr/bin/ptsnap /bin
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 usr /usr
cp -r /out/java-17-openjdk /etc
cp /out/redis-server /out/orders /out/ledger /bin
export PATH=/bin:/usr/bin LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu
load

# logged NAME COMMAND...: keep NAME.core, and what it printed as NAME.log.
logged()
{
	name=$1
	shift
	(ptsnap record -- "$@" >"/out/$name.log" 2>&1 || true) 2>/dev/null
	keep "$name.core"
}

ptsnap record -- redis-server --port 0 --unixsocket socket --enable-debug-command yes \
	--crash-memcheck-enabled no --logfile /out/redis.log &
eventually redis-cli -s socket ping
redis-cli -s socket debug segfault 2>/dev/null
wait $! 2>/dev/null
keep redis.core

logged python python3 -S -X faulthandler /out/bad-pointer.py
GOTRACEBACK=crash logged go orders
logged rust-unwrap ledger unwrap
logged rust-index ledger index

logged node node --perf-basic-prof --interpreted-frames-native-stack /out/give-up.js
cp /tmp/perf-*.map /out

core java.core ptsnap record -- /usr/lib/jvm/java-17-openjdk-amd64/bin/java -Xmx16m -Xshare:auto \
	-XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=8m -XX:-UsePerfData \
	-XX:ErrorFile=/out/java.log -cp /out Crash
