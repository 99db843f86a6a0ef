/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that cut the CPUs' traces.  They exist only while the whole machine is recorded. */
#ifndef PTSNAP_RECORD_MACHINE_PROBES_H
#define PTSNAP_RECORD_MACHINE_PROBES_H

int pts_probes_attach(void);
void pts_probes_detach(void);

#endif
