# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The tools, built for arm64.  Under qemu-user they must write what the host's build writes.

# shellcheck source=tests/vm/cases/foreign/guests.sh
. "$TOP/tests/vm/cases/foreign/guests.sh"

cd "$DIR" || exit
"$TOP/tests/install-packages" foreign && sysroot=$(rig_arm64_sysroot) || exit
libraries=("$sysroot"/{,usr/}lib/aarch64-linux-gnu)

cross_build()
{
	env -u MAKEFLAGS -u MFLAGS make -s -j"$(nproc)" -C "$TOP" userspace BUILD="$DIR/arm64" CI=true \
		CC="aarch64-linux-gnu-gcc --sysroot=$sysroot" AR=aarch64-linux-gnu-ar \
		LDFLAGS="${libraries[*]/#/-Wl,-rpath-link,}"
}

on_arm64()
{
	qemu-aarch64 -L "$sysroot" "$DIR/arm64/$1" "${@:2}"
}

# agree ARGUMENT...: both builds print the same, exit the same, and leave the same files.
agree()
{
	rm -rf ours theirs
	mkdir ours theirs
	(cd ours && on_arm64 ptconvert "$@" >stdout 2>stderr || echo $? >status)
	(cd theirs && ptconvert "$@" >stdout 2>stderr || echo $? >status)
	diff -r ours theirs && [ -s ours/stdout ]
}

check "both tools build for arm64 with no warning" cross_build
check "ptsnap runs" says 0 '^ptsnap [0-9]' on_arm64 ptsnap --version
mkdir -p root/usr/bin
unpack_samples
mv walk root/usr/bin
for command in '' report 'calls --all' 'insns --last 5000 --values' extract 'export --to perfetto'; do
	# shellcheck disable=SC2086 # a list of words
	check "an x86 core gives the same: ${command:-a conversion}" agree $command ../core --sysroot ../root
done
check "a last-crash gives the same report" agree report ../last-crash
check "a command that needs libipt says so" says 1 'has no libipt' on_arm64 ptconvert packets core

for name in 6.12.kdump arm64-6.12.elf ppc64le-6.12.kdump; do
	if [ ! -e "$SHARED/vmcores/vmcore-$name.xz" ]; then
		skip "the vmcore $name" "there is no $SHARED/vmcores; set PTSNAP_DATA"
		continue
	fi
	xz -dc "$SHARED/vmcores/vmcore-$name.xz" >real
	for command in '' report show; do
		check "the vmcore $name gives the same: ${command:-a conversion}" agree $command ../real
	done
	rm real
done

mkdir lib
find "${libraries[@]}" -maxdepth 1 -name '*.so.*' -exec cp -Lt lib {} +
run_foreign_guest "$KERNEL" "$CASE/guest.sh"
check "on an arm64 kernel, a snapshot has the instance's events" \
	same_lines <(events_of '' <shown | sed -n 1p) <(events_of '' <trace | sed -n 1p)
check "there, ptsnap says why it cannot record PT" grep -i 'PT' refusal
