# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# A guest passes only by saying so.

cd "$DIR" || exit

# run SCRIPT-TEXT [OPTION...]
run()
{
	echo "$1" >script
	"$TOP/tests/vm/run" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" "${@:2}" script out
}

check "a script's output and status come through" \
	says 42 'from the guest: 2 CPUs' run "$(cat "$CASE/guest.sh")"
check "a panic fails the guest" says 125 'died with no verdict' run 'echo c >/proc/sysrq-trigger' --bare
check "a hang fails the guest" says 125 'hung' run 'sleep 1000' --bare --timeout 10
check "a kernel warning fails the guest, though its script passes" \
	says 125 'kernel warned' run 'insmod /ptsnap_oops.ko warn=1; exit 0' --bare
check "with --kdump, a panic leaves a vmcore" run 'echo c >/proc/sysrq-trigger' --bare --kdump
check "ptconvert says that a vmcore without the module has no trace" \
	says 1 'a vmcore with no trace.*ptsnap was not loaded' ptconvert out/vmcore
