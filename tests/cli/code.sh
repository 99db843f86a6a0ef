# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Finding the program that a core ran, which was /usr/bin/walk in a guest.

mkdir lonely elsewhere
xz -dc "$TOP/tests/samples/v1/core.xz" >lonely/core
xz -dc "$TOP/tests/samples/v1/walk.xz" >elsewhere/renamed
id=$(readelf -n elsewhere/renamed | awk '/Build ID/ { print $3 }')
by_id=.build-id/${id:0:2}/${id:2}
export HOME=$PWD/home

# put FILE PATH
put()
{
	install -D "$1" "$2"
}

found()
{
	says 0 '#1 .* give_up' ptconvert report lonely/core "$@"
}

# missing PATTERN [OPTION...]
missing()
{
	says 3 "gap: /usr/bin/walk \(build-id $id\) was not found$1" \
		timeout 20 ptconvert report lonely/core "${@:2}"
}

check "a missing program makes a gap that names the program" missing '; give --sysroot'
for command in '-o out' report calls 'insns --all' 'extract -o extract' 'export --to perfetto'; do
	# shellcheck disable=SC2086 # a list of words
	check "a missing program is explained once: $command" \
		equal "$(ptconvert $command lonely/core 2>&1 | grep -c 'was not found')" 1
done
check "with the program missing, the registers place the fault" \
	says 3 '^Fault: walk\+0x1116' ptconvert report lonely/core
check "info lists a missing program with its build-id" \
	says 0 "^  $id  /usr/bin/walk  \(missing\)" ptconvert info lonely/core
check "info lists the vDSO once, with its build-id" equal "1 40" \
	"$(ptconvert info lonely/core | grep -cF '[vdso]') $(ptconvert info lonely/core --json |
		jq '.binaries[] | select(.path == "[vdso]").build_id | length')"
check "info --build-ids lists a missing program in perf's form" \
	says 0 "^$id /usr/bin/walk\$" ptconvert info lonely/core --build-ids
check "--elf supplies the program under any name" found --elf elsewhere/renamed
check "info says where --elf found the program" \
	equal "$(ptconvert info lonely/core --json --elf elsewhere/renamed |
	jq -r '.binaries[] | select(.path == "/usr/bin/walk") | .found')" elsewhere/renamed
check "--elf refuses a file that is not ELF" says 1 'core.calls: not an ELF file; give --elf' \
	ptconvert report lonely/core --elf "$TOP/tests/samples/v1/core.calls"

convert lonely/core --elf elsewhere/renamed
forge perf-unmapped <"$(the_stream lonely/core.d)" >unmapped
check "code whose mapping was not recorded is a gap" says 3 'mapping is not known' ptconvert report unmapped
check "--elf FILE:BASE supplies code whose mapping was not recorded" \
	same_lines <(instructions unmapped --elf elsewhere/renamed:0x400000 2>unmapped.log) \
	<(instructions lonely/core --elf elsewhere/renamed)

put "$PROGRAMS/smash" host/usr/bin/walk
check "a different file at the program's path is refused by name" \
	missing ', and host/usr/bin/walk is a different file' --sysroot host
check "a different file is refused even when --elf gives it" \
	missing ', and host/usr/bin/walk is a different' --elf host/usr/bin/walk
put elsewhere/renamed "host/usr/lib/debug/$by_id"
check "a program is found by build-id under --sysroot, as a container's is" found --sysroot host

objcopy --only-keep-debug elsewhere/renamed debug-file
strip -o stripped elsewhere/renamed
put debug-file only-debug/usr/bin/walk
check "a debug file is not taken for the code" missing '; give' --sysroot only-debug
put stripped split/usr/bin/walk
check "a stripped program's functions are told apart by its unwind table" says 0 '#1 .* walk\+0x111d$' \
	ptconvert report lonely/core --sysroot split
put debug-file "split/usr/lib/debug/$by_id.debug"
check "a debug file names a stripped program's functions" found --sysroot split

put elsewhere/renamed "home/.debug/$by_id/elf"
check "a program is found in perf's build-id cache" found
rm -r home
put elsewhere/renamed "home/.debug/$by_id"
check "a program is found in the older layout of perf's build-id cache" found
rm -r home
mkdir -p "home/.debug/$by_id"
mkfifo "home/.debug/$by_id/elf"
check "a FIFO in perf's build-id cache is not opened" missing '; give'

# debuginfod's protocol is plain HTTP, and the client is elfutils' own.
put stripped "served/buildid/$id/executable"
put debug-file "served/buildid/$id/debuginfo"
python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >server.log 2>&1 &
server=$!
eventually grep -q 'port [0-9]' server.log
url=http://127.0.0.1:$(sed -n 's/.* port \([0-9]*\) .*/\1/p' server.log)
DEBUGINFOD_URLS=$url DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1 \
	check "debuginfod gives the program and its symbols" found
kill $server
check "the debuginfod server was asked for the program and its debug file" \
	equal "$(grep -cE "$id/(executable|debuginfo) .* 200" server.log)" 2
