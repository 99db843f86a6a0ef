# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Debug information in each form and place, and a program that ran in a container.  The judge is
# gdb, which runs the program as it was built.

export HOME=$PWD
S=$PWD
RAN_AS=/opt/ptsnap-test/bin/inlines

# gdb_frames PROGRAM: where it crashes, as "FUNCTION FILE:LINE", with the address before them.
gdb_frames()
{
	gdb -q -nx -batch -ex run -ex "output/a \$pc" -ex 'echo \n' -ex 'backtrace 3' "$1" 2>&1 |
		sed -n 's/^0x\([0-9a-f]*\) <crash.*/\1/p; s/^#.* \([a-z]*\) (.*) at \(.*\/\)\?/\1 /p'
}

# build [OPTION...]: ./inlines and ./other, which share most of their DWARF; ./expected, from gdb;
# and ./recording, in which inlines ran as $RAN_AS until it crashed.
build()
{
	local flags=(-O2 -g -fno-pie -no-pie "-Wl,--build-id" "$@") last

	cp "$TOP/tests/programs/inlines.c" . &&
		${CC:-gcc} "${flags[@]}" -w -c -DOTHER -o second.o inlines.c &&
		${CC:-gcc} "${flags[@]}" -w -c -o first.o inlines.c &&
		${CC:-gcc} "${flags[@]}" -o inlines second.o first.o &&
		${CC:-gcc} "${flags[@]}" -o other first.o second.o -Wl,-z,now || return
	id=$(readelf -n inlines | awk '/Build ID/ { print $3 }')
	by_id=.build-id/${id:0:2}/${id:2}.debug
	gdb_frames inlines >from-gdb && last=$(head -n 1 from-gdb) && tail -n +2 from-gdb >expected &&
		equal "$(cut -d' ' -f1 expected | xargs)" 'store update crash' &&
		forge perf-ran $RAN_AS "$id" "$(readelf -lW inlines | awk '/LOAD/ { print $3; exit }')" \
			"$(nm inlines | awk '$3 ~ /^crash/ { print $1 }')" "$last" >recording
}

# afresh COMMAND...: in an empty directory.
afresh()
(
	cd "$(mktemp -d "$S/case-XXXXXX")" && "$@"
)

our_frames()
{
	jq -r '.streams[0].backtrace[] | "\(.function) \(.file // "" | sub(".*/"; "")):\(.line)"'
}

# agrees [OPTION...]: with gdb, and with no complaint.
agrees()
{
	ptconvert report --json recording "$@" 2>errors | our_frames >frames
	equal "${PIPESTATUS[0]} $(<errors)" '0 ' && same_lines frames expected
}

# says_once PATTERN [OPTION...]: the trace is whole, and stderr has only that.
says_once()
{
	local command

	for command in report 'report --json'; do
		# shellcheck disable=SC2086 # a list of words
		timeout 20 ptconvert $command recording "${@:2}" >/dev/null 2>errors
		equal "$? $(wc -l <errors)" '0 1' && grep -E -- "$1" errors && continue
		cat errors
		return 1
	done
}

# put FILE PATH: move it there.
put()
{
	install -D "$1" "$2" && rm "$1"
}

built_with()
{
	build "$@" && agrees
}

for options in -gdwarf-5 -gdwarf-4 -flto -gz=zlib -gz=zlib-gnu '-gdwarf-5 -gsplit-dwarf' \
	'-gdwarf-4 -gsplit-dwarf' '-gsplit-dwarf -gz=zlib' '-gsplit-dwarf -fdebug-types-section' \
	'-gsplit-dwarf -ffunction-sections'; do
	# shellcheck disable=SC2086 # a list of words
	check "built with $options" afresh built_with $options
done
for options in -gdwarf-5 -gsplit-dwarf '-gdwarf-4 -gsplit-dwarf'; do
	if command -v clang >/dev/null; then
		# shellcheck disable=SC2086 # a list of words
		CC=clang check "built by clang with $options" afresh built_with $options
	else
		skip "built by clang with $options" "clang is not installed"
	fi
done

in_zstd()
{
	build "$@" || return
	for file in inlines *.dwo; do
		[ ! -e "$file" ] || objcopy --compress-debug-sections=zstd "$file" || return
	done
	readelf -t inlines | grep ZSTD && agrees
}

check "sections in zstd" afresh in_zstd
check "split DWARF in zstd" afresh in_zstd -gsplit-dwarf

# separate: move the DWARF of inlines to ./symbols, and the program to the sysroot ./root.
separate()
{
	objcopy --only-keep-debug inlines symbols && strip inlines &&
		objcopy --add-gnu-debuglink=symbols inlines && put inlines root$RAN_AS
}

# found_at PATH [BUILD-OPTION...]: PATH may have ID for the path by build-id.
found_at()
{
	build "${@:2}" && separate && put symbols "${1/ID/$by_id}" && agrees --sysroot root
}

for path in root/usr/lib/debug/ID root${RAN_AS%/*}/{,.debug/}symbols \
	root/usr/lib/debug${RAN_AS%/*}/symbols usr/lib/debug/ID; do
	check "a debug file at $path" afresh found_at "$path"
done
check "a debug file with no build-id is known by its CRC" \
	afresh found_at root${RAN_AS%/*}/.debug/symbols -Wl,--build-id=none

given_by_option()
{
	build && separate && put symbols far/away && agrees --sysroot root --elf far/away
}

in_the_archive()
{
	build && separate && tar -czf all.tgz recording root symbols && rm -r root symbols &&
		same_lines <(ptconvert report --json all.tgz | our_frames) expected
}

check "a debug file that --elf gives" afresh given_by_option
check "a debug file in the dump's archive" afresh in_the_archive

# shared_by_dwz NAME PATH [DWZ-OPTION...]: the DWARF calls the shared file NAME, and it is at PATH.
shared_by_dwz()
{
	build && dwz -m common -M "$1" "${@:3}" inlines other && separate &&
		put symbols "root/usr/lib/debug/$by_id" && put common "$2" && agrees --sysroot root
}

dwz_file=/usr/lib/debug/.dwz/ptsnap-test
check "dwz's file at its absolute path in the sysroot" afresh shared_by_dwz $dwz_file root$dwz_file
check "dwz's file at a relative path" afresh shared_by_dwz ../../.dwz/ptsnap-test root$dwz_file
check "dwz's file in DWARF 5's form" afresh shared_by_dwz $dwz_file root$dwz_file -5

dwo_files_moved()
{
	build -gsplit-dwarf "-fdebug-prefix-map=$PWD=/nowhere/build" && put inlines root$RAN_AS &&
		put first.dwo "root$1/first.dwo" && agrees --sysroot root
}

# in_a_package PACKER [BUILD-OPTION...]
in_a_package()
{
	build -gsplit-dwarf "${@:2}" && "$1" -e inlines -o inlines.dwp && rm ./*.dwo &&
		put inlines root$RAN_AS && put inlines.dwp root$RAN_AS.dwp && agrees --sysroot root
}

check "a .dwo file at its path in the sysroot" afresh dwo_files_moved /nowhere/build
check "a .dwo file beside the program" afresh dwo_files_moved ${RAN_AS%/*}
check "a .dwp file of GNU's" afresh in_a_package dwp -gdwarf-4
if command -v llvm-dwp >/dev/null; then
	CC=clang check "a .dwp file of DWARF 5" afresh in_a_package llvm-dwp -gdwarf-5
else
	skip "a .dwp file of DWARF 5" "llvm-dwp is not installed"
fi

of_another_build()
{
	build "$@" && separate && objcopy --only-keep-debug other root${RAN_AS%/*}/symbols &&
		rm symbols && says_once 'symbols is of another build' --sysroot root
}

cut_short()
{
	build && separate && truncate -s -200 symbols && says_once 'symbols is cut short' --sysroot root
}

# damaged METHOD OFFSET PATTERN: eight bytes of .debug_info are spoilt.
damaged()
{
	local offset

	build && objcopy --compress-debug-sections="$1" inlines || return
	offset=$(objdump -h inlines | awk '$2 == ".debug_info" { print $6 }')
	printf '\377%.0s' {1..8} | dd of=inlines bs=1 seek=$((16#$offset + $2)) conv=notrunc &&
		says_once "$3"
}

dwz_file_missing()
{
	build && dwz -m common -M $dwz_file inlines other && rm common && says_once "$dwz_file.*not found"
}

dwo_file_is_a_fifo()
{
	build -gsplit-dwarf && rm first.dwo && mkfifo first.dwo && says_once 'first.dwo.*not found'
}

has_none()
{
	build && strip inlines && equal "$(ptconvert report recording 2>&1 >/dev/null)" ''
}

check "another build's debug file is refused, once" afresh of_another_build
check "so is one whose CRC is wrong" afresh of_another_build -Wl,--build-id=none
check "a debug file that is cut short is named, once" afresh cut_short
check "a damaged section in zlib is named, once" afresh damaged zlib 24 'debug_info of .* is damaged'
check "a damaged section in zstd is named, once" afresh damaged zstd 24 'debug_info of .* is damaged'
check "DWARF that libdw refuses is named, once" afresh damaged none 0 'libdw cannot read'
check "a missing file of dwz's is named, once" afresh dwz_file_missing
check "a .dwo file that is a FIFO is not opened" afresh dwo_file_is_a_fifo
check "a program with no debug information draws no complaint" afresh has_none

# limited LIMIT: the sanitizers cannot run under one.
limited()
{
	prlimit "$1" "$TOP/build/ptconvert" report recording
}

with_a_small_stack()
{
	build && limited --stack=131072 >small && same_lines small <(ptconvert report recording)
}

# The DWARF has 64 MiB of padding, so some of the caps have room for all but that.
with_little_memory()
{
	local megabytes status outcomes=

	build && objcopy --dump-section .debug_str=strings inlines && truncate -s 64M strings &&
		objcopy --update-section .debug_str=strings inlines && rm strings &&
		objcopy --compress-debug-sections=zlib inlines && ptconvert report recording >whole || return
	for megabytes in {64..256..8}; do
		limited --as=$((megabytes << 20)) >capped 2>errors
		status=$? outcomes+=$status
		case $status in
		0) cmp capped whole ;;
		[13]) grep 'memory.*ulimit -v' errors ;;
		*) [ $status = 127 ] ;;
		esac || return
	done
	[[ $outcomes == *3*0 ]]
}

# aborts_with ERRNO: as libdw does when some allocations fail.
aborts_with()
{
	gdb -q -nx -batch -ex 'handle SIGABRT nostop pass' -ex 'break input_read' -ex run \
		-ex "set var *(*(int *(*)(void))__errno_location)() = $1" -ex 'signal SIGABRT' \
		--args "$TOP/build/ptconvert" report none 2>&1 | grep -E 'ptconvert:|exited|terminated'
}

check "an abort for want of memory is explained" says 0 'out of memory.*ulimit -v' aborts_with 12
check "any other abort stays one" says 0 'terminated with signal SIGABRT' aborts_with 2
check "a small stack changes nothing" afresh with_a_small_stack
check "lines that do not fit in memory are a loss" afresh with_little_memory

# on_a_host SCRIPT: run it, and then ptconvert with no options, where /var/lib is ./store, /opt is
# empty, and there is no other process.
on_a_host()
{
	mkdir -p store
	unshare -rmpf --mount-proc sh -c "mount --bind store /var/lib && mount -t tmpfs none /opt &&
		$1 && ptconvert report --json recording" | our_frames >frames &&
		same_lines frames expected
}

# in_a_layer DIRECTORY: beside other builds at the same path, with its debug file in a later layer.
in_a_layer()
{
	build && separate && put root$RAN_AS "${1/LAYER/5}$RAN_AS" &&
		put symbols "${1/LAYER/7}/usr/lib/debug/$by_id" && install -D other "${1/LAYER/1}$RAN_AS" &&
		put other "${1/LAYER/9}$RAN_AS" && HOME=$PWD on_a_host true
}

# in_a_moved_store SETTINGS LINE: LINE has STORE for the store's path.
in_a_moved_store()
{
	build && put inlines "moved/overlay/1/diff$RAN_AS" && mkdir -p "$(dirname "$1")" &&
		echo "${2/STORE/$PWD/moved}" >"$1" && on_a_host 'mount --bind etc /etc'
}

in_a_running_container()
{
	build && put inlines "image${RAN_AS#/opt}" && mkfifo ready &&
		on_a_host "{ unshare -m sh -c 'mount --bind image /opt; echo >ready; exec sleep 60' & } &&
			read -r _ <ready"
}

if unshare -rmpf --mount-proc true 2>/dev/null; then
	for layer in store/docker/overlay2/LAYER/diff store/containers/storage/overlay/LAYER/diff \
		store/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/LAYER/fs \
		store/machines/LAYER .local/share/containers/storage/overlay/LAYER/diff; do
		check "a container's program is found in $layer" afresh in_a_layer $layer
	done
	check "a container's program is found where Docker's settings say" \
		afresh in_a_moved_store etc/docker/daemon.json '{ "debug": true, "data-root": "STORE" }'
	check "a container's program is found where Podman's settings say" \
		afresh in_a_moved_store etc/containers/storage.conf 'graphroot = "STORE"'
	check "a program is found in a container that still runs" afresh in_a_running_container
else
	skip "a container's program" "this machine lets no user make namespaces"
fi
