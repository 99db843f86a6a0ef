# shellcheck shell=sh
# SPDX-License-Identifier: GPL-2.0
#
# Cores for comparing a processor's own trace with a single-step.

# shellcheck source=tests/vm/guest/guest.sh
. /out/guest.sh

load || exit
core unwrapped ptsnap record -m 1024 -- walk
core wrapped ptsnap record -m 4 -- walk
core one-page ptsnap record -m 1 -- walk
core inherited ptsnap record -m 1024 -- sh -c 'walk; true'
core threads ptsnap record -- victim crash 3
