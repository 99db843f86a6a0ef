# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/reserved-memory/linux,ptsnap.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Memory for ptsnap's trace of a kernel panic

maintainers:
  - maintainers@ptsnap.example

description: |
  A child of /reserved-memory whose contents the firmware leaves alone on a warm
  reboot.  At a panic, ptsnap writes the processor trace, the log and the kernel's
  code there, and the next boot offers them as a file.

  x86 reads this node but does not reserve the memory.  The firmware's memory map
  must mark it reserved too, or the command line must with memmap=; otherwise
  ptsnap refuses it.

properties:
  compatible:
    const: linux,ptsnap

  reg:
    description: Whole 4 KiB pages, from 64 KiB to 1 GiB.
    maxItems: 1

  no-map: true

required:
  - compatible
  - reg

additionalProperties: false
