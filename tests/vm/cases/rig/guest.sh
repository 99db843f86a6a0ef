# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# A script's output and status reach the host.

echo "from the guest: $(nproc) CPUs"
exit 42
