# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own KVM, on a processor that has both PT and AMD's SVM, since QEMU emulates no
# VMX.  As on Intel's, PT follows it into a guest.

cd "$DIR" || exit
linux=$(rig_kernel "$KERNEL")
if [ ! -d "$linux/kvm" ]; then
	skip "KVM's guests" "the rig's kernel has no such driver; remove it from the cache"
	return
fi
cp -r "$linux/kvm" .
boot . "$CASE/guest.sh" --kernel "$KERNEL" "${QUICK_KERNEL[@]}" \
	--cpu vendor=AuthenticAMD,svm=on,npt=on

# guest_packets COMMAND...: how many of the packets that it lists go to the guest's loop.
guest_packets()
{
	"$@" 2>/dev/null | grep -cE ' tip.* [0-9a-f?]{8}(7777|\?{4})0012$'
}

# This shows that the search below can find something.  On a busy host, some of the 1,000 rounds are missing.
check "under perf alone, a guest's flow is in its hypervisor's trace" \
	within 500 "$(guest_packets ptconvert ptdump plain.pt)" 2000
for name in started attached machine; do
	check "no guest's flow is in a core ($name)" \
		equal "$(guest_packets ptconvert packets --all $name.core)" 0
	check "the hypervisor's own flow is whole ($name)" \
		says 0 'before_guest.*after_guest' eval "ptconvert calls --all $name.core 2>/dev/null | xargs; true"
done
for name in started machine; do
	check "KVM's own worker is not recorded ($name)" \
		equal "$(ptconvert info $name.core 2>/dev/null | grep -c ' bytes ')" 1
done
