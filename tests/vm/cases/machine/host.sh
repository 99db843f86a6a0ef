# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# One recording for every core and the vmcore, judged by the programs' source and by gdb.

# shellcheck source=tests/vm/cases/deaths/cells.sh
. "$TOP/tests/vm/cases/deaths/cells.sh"
# shellcheck source=tests/manual.sh
. "$TOP/tests/manual.sh"

{ script_of machine.md Recording && script_of machine.md Lending; } >"$DIR/example"
boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" --kdump --memory 1024 --timeout 900
cd "$DIR" || exit

for way in log return kill nested longjmp expected brief; do
	check "the way to a fault outlasts its handler ($way)" keeps_the_fault $way
done
check "a brief handler leaves no gap" says 0 'with no gap' ptconvert report brief
check "a SIGABRT is kept from its handler" \
	equal "$(reported abort .first_fault.signal) $(ran abort 'lead_up|fatal_fault')" \
	"SIGABRT lead_up fatal_fault"
for way in setuid exec; do
	check "no kept trace crosses a change of program or privilege ($way)" \
		equal "$(reported $way .first_fault.signal) $(ran $way 'lead_up')." "null ."
done
check "a core's trace begins where its rights did" \
	equal "$(ran rights 'main|as_root|as_user|crash_here')" "as_user crash_here"
check "a call into the kernel's half is blamed on its caller" \
	equal "$(reported wild '.findings[] | .kind, .function')" "wild-branch call_kernel_half"
check "a library is decoded as it was" \
	equal "$(ran swap 'first_library|second_library')" "first_library second_library"
check "a container's core has its own numbers" \
	equal "$(reported contained '[.streams[].tid] | sort[]')" "2 3 4"
check "the message on a slow console keeps the calls before it" equal "$(ran slow main)" main

# The thread that called a function is the one that is named so.
calls_of_others()
{
	local tid

	for tid in $(reported slept '.streams[1:][].tid'); do
		ran slept 'long_ago|farewell' --tid "$tid"
	done | sort | xargs
}

check "a thread keeps what it ran before others overwrote every ring" \
	equal "$(ran slept 'before_sleep|after_sleep|crash_here')" "before_sleep after_sleep crash_here"
check "so do a thread that still sleeps, and one that exited" equal "$(calls_of_others)" "farewell long_ago"
check "the report says that other tasks overwrote the rest" \
	says 0 'other tasks overwrote' eval 'ptconvert report slept 2>&1 | xargs -0; true'
check "gdb has the same callers" agrees_with_gdb slept tenant

each_has_its_crash()
{
	local core count=0

	for core in many.*[0-9]; do
		has_its_crash "$core" && count=$((count + 1))
	done
	equal $count 60
}

check "sixty crashes at once all have their trace" each_has_its_crash
check "a user's snapshot has both its threads" \
	equal "$(reported own '[.streams[].backtrace[].function | select(. == "idle" or . == "wait_for_ever")][]')" \
	"idle wait_for_ever"
check "the borrower got its trace" within 100 "$(ptconvert packets lent.data --count 2>/dev/null | tail -n 1)" 100000000
for name in no-budget after-loan while-offline after-hotplug after-suspend0 after-suspend1 thousands; do
	check "a core has the way to its crash ($name)" has_its_crash $name
done
check "a core has no trace once the recording has stopped" \
	equal "$(readelf -n unrecorded | grep -oE 'PTSNAP|NT_PRSTATUS')" NT_PRSTATUS
check "most of 2,000 threads have their last calls" \
	within 1000 "$(reported thousands '[.streams[] | select(.instructions > 0)] | length')" 2001

check "the vmcore of the same boot names its fault" blames vmcore die_by_panic
check "a vmcore's user code is decoded where it is found" \
	within 1000 "$(ptconvert insns vmcore --cpu 0 --last 100000 --elf bystander 2>/dev/null | grep -c bystander.c)" 100000

# user_addresses FILE: how many packets of CPU 0 lead to the bystander's page.
user_addresses()
{
	ptconvert packets --all --cpu 0 "$1" 2>/dev/null | grep -c 7e57c0de0000
}

ptconvert extract vmcore -o kernel.extract >/dev/null 2>&1
ptconvert extract vmcore --user-flow -o all.extract >/dev/null 2>&1
check "an extract has the users' flow when asked" within 10 "$(user_addresses all.extract)" 10000000
check "otherwise it has none, nor the paths of their programs" \
	equal "$(user_addresses kernel.extract) $(grep -ac /usr/bin/bystander kernel.extract)" "0 0"
check "it still names the fault" blames kernel.extract die_by_panic
check "it has the kernel's instructions that the vmcore has" \
	same_lines <(instructions kernel.extract --cpu 1 2>/dev/null | grep ^ffff | tail -n 20000) \
	<(instructions vmcore --cpu 1 2>/dev/null | grep ^ffff | tail -n 20000)
