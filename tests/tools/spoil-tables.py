#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""spoil-tables.py FILE: fill the top page table of an arm64 or ppc64le ELF vmcore with noise."""
import random
import re
import struct
import sys

PPC64_LINEAR_START = 0xc000000000000000
PT_LOAD = 1
TABLE_SIZE = 64 << 10

with open(sys.argv[1], "r+b") as file:
    start = file.read(1 << 20)

    def value(key: str, default: int = 0) -> int:
        found = re.search(re.escape(key).encode() + rb"=(\w+)", start)
        return int(found[1], 16) if found else default

    is_arm64 = bool(value("NUMBER(kimage_voffset)"))
    table = value("SYMBOL(swapper_pg_dir)") - value("NUMBER(kimage_voffset)", PPC64_LINEAR_START)
    # ppc64le's is smaller than 64 KiB with the hash MMU, but has that much room.
    size = int(re.findall(rb"PAGESIZE=(\d+)", start)[0]) if is_arm64 else TABLE_SIZE
    headers, count = struct.unpack_from("<Q16xH", start, 32)
    for index in range(count):
        kind, offset, address, length = struct.unpack_from("<I4xQ8xQQ", start, headers + 56 * index)
        if kind == PT_LOAD and address <= table < address + length:
            file.seek(offset + table - address)
            file.write(random.Random(1).randbytes(size))
