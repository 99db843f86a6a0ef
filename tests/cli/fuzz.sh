# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The fuzzers' harnesses under the sanitizers, on each stored sample and each past find.

harnesses=$SANITIZED/tests/fuzz
mkdir -p root/usr/bin
unpack_samples
mv walk root/usr/bin
make-kallsyms >tables
ptconvert info core --build-ids >list

check "the harness for files reads the samples" "$harnesses/file" core perffs vmcore extract last-crash snapshot
mkdir packed && (cd packed && packed_seeds)
check "the harness for files reads archives and reports" "$harnesses/file" packed/*
check "the harness for files gets as far as writing trace.dat" trace-cmd report -i trace.dat
trace_seed >packets
check "the harness for traces reads its seed" "$harnesses/trace" packets
filter_seed >crossings
check "the harness for the filter reads its seed" "$harnesses/filter" crossings
check "the harness for kallsyms reads its seed" "$harnesses/kallsyms" tables
check "the harness for build-ids reads a list" "$harnesses/build-ids" list
mkdir paging && (cd paging && paging_seeds)
check "the harness for page tables reads its seeds" "$harnesses/paging" paging/*
gdb_seed >session
check "the harness for gdb's packets reads its seed" "$harnesses/gdb" session
for kept in "$TOP"/tests/fuzz/finds/*; do
	xz -dcf "$kept" >input
	[[ $kept == */filter-* ]] && harness=filter || harness="file"
	check "a past find of the fuzzers does no harm: ${kept##*/}" "$harnesses/$harness" input
done
