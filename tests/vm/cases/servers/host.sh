# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Real programs' crash handlers, judged by what each wrote in its own log.

"$TOP/tests/install-packages" servers >/dev/null || return
cd "$DIR" || exit
cp /usr/bin/redis-check-rdb redis-server
cp -rL /usr/bin/redis-cli /etc/java-17-openjdk . 2>/dev/null
javac -nowarn -d . "$CASE/Crash.java" 2>/dev/null
boot . "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --memory 2048 --timeout 1800 \
	--qemu -virtfs --qemu local,path=/usr/lib,mount_tag=lib,readonly=on,security_model=none

# faults_as_logged NAME PATTERN: the first address that follows that in its log.
faults_as_logged()
{
	equal "$(reported "$1.core" '.first_fault | .address, .check')" \
		"$(sed -nE "s/.*$2 *0x0*([0-9a-f]+).*/0x\1/p" "$1.log" | head -n 1) registers"
}

check "redis: the fault is the one in its log" faults_as_logged redis 'instruction at:'
check "redis: the way to it is shown" says 0 'debugCommand.* call .*processCommand' frames redis.core
check "java: the fault is the one in its log" faults_as_logged java 'pc='
check "java: it is not one of those that the JVM expects" \
	equal "$(reported java.core '.first_fault | .access, .function')" "0x10 Unsafe_PutLong"
check "java: the way to it is in the listing" \
	says 0 'Unsafe_PutLong' eval "ptconvert calls --all java.core 2>/dev/null | grep Unsafe_"
for name in redis java; do
	check "$name: its handler had overwritten the ring" \
		says 0 'ring was overwritten' reported $name.core '.streams[0].gaps[].reason'
done
