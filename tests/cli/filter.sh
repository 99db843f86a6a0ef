# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The module's filter on a real processor's trace of both modes, judged by libipt's packets.

REAL=$SHARED/intel-pt/quipper/perf.data.intel_pt-4.14
if [ ! -e "$REAL" ]; then
	skip "the filter on a real processor's trace" "$REAL is absent"
	return
fi

# flow RAW-PT: each bit and address of user mode, and each entry and exit.  All else is "kernel".
flow()
{
	ptconvert ptdump --no-pad --lastip "$1" | awk '
		function go(to) {
			if (to != mode && to == "user") print "enter"
			if (to != mode && mode == "user") print "leave"
			mode = to
			print mode == "user" ? address : mode
		}
		$2 == "psb" { in_header = 1 }
		$2 == "psbend" { in_header = 0 }
		$2 ~ /^tnt/ { for (i = 1; i <= length($3); i++) print mode == "user" ? substr($3, i, 1) : "kernel" }
		$2 == "pip" || $2 == "vmcs" { print "kernel" }
		$2 == "tip.pgd" { go("off") }
		$2 ~ /^(tip|tip.pge|fup)$/ {
			address = $NF
			gsub(/[][]/, "", address)
			go(address ~ /^ffff/ ? "kernel" : "user")
		}' | grep -vx off
}

ptconvert "$REAL" -o real.d >/dev/null 2>&1
for cpu in 0 3; do
	user-mode real.d/cpu3.pt real.d/cpu$cpu.pt >user$cpu.pt 2>seen
	flow real.d/cpu$cpu.pt >both$cpu
	check "a real CPU's user mode comes out whole, with nothing of the kernel's (CPU $cpu)" \
		same_lines <(flow user$cpu.pt) <(grep -vx kernel both$cpu)
done
check "the real trace has its 422 crossings" equal "$(cat both0 both3 | grep -cxE 'enter|leave')" 422
check "a real processor shows that it defers no crossing" says 0 '^[0-9]{2,} crossings were prompt' cat seen
user-mode /dev/null real.d/cpu3.pt >doubted.pt 2>/dev/null
check "until it has, some crossings are gaps" within 10 "$(ptconvert ptdump doubted.pt | grep -cw ovf)" 422
check "and nothing of the kernel's comes out either" equal "$(flow doubted.pt | grep -cx kernel)" 0
