# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The registers that gdb is served in a vmcore, against those that kprobes recorded.

boot "$DIR" "$CASE/guest.sh" --kernel "$KERNEL" --bare --kdump
cd "$DIR" || exit

convert vmcore --all
trace-cmd report -i vmcore.d/trace.dat | grep -E ' at_[a-z_]+: |funcgraph_entry' >listing
ptconvert gdb vmcore -- -nx -batch -x "$TOP/tests/tools/gdb-kprobes.py" >compared 2>&1
grep -E '^(calls|wrong) ' compared | sed 's/^/# /'
read -r _ calls _ _ _ served _ wrong < <(grep '^calls ' compared)
check "hundreds of calls are compared" within 200 "${calls:-0}" 1000000
check "over a tenth of their registers are served" within 10 $((100 * ${served:-0} / (16 * ${calls:-1}))) 100
check "under one in a thousand of those is wrong" within 0 $((1000 * ${wrong:-1})) $((${served:-1} - 1))
