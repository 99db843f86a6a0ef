# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Debian's redis-server and JVM, from the host's /usr/lib, each of which logs its own crash.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

mkdir -p /usr/lib /etc
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 lib /usr/lib
cp -r /out/java-17-openjdk /etc
cp /out/redis-server /out/redis-cli /usr/bin
export LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu
load

ptsnap record -- redis-server --port 0 --unixsocket socket --enable-debug-command yes \
	--crash-memcheck-enabled no --logfile /out/redis.log &
eventually redis-cli -s socket ping
redis-cli -s socket debug segfault 2>/dev/null
wait $! 2>/dev/null
keep redis.core

core java.core ptsnap record -- /usr/lib/jvm/java-17-openjdk-amd64/bin/java -Xmx16m -Xshare:auto \
	-XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=8m -XX:-UsePerfData \
	-XX:ErrorFile=/out/java.log -cp /out Crash
