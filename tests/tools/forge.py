#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""forge.py KIND [ARG...] <SAMPLE >FORGERY: files that no kernel writes.

They follow the formats' own descriptions, and use none of our code.
"""
import os
import re
import struct
import subprocess
import sys
import zlib

PAGE = 4096
OWNER = b"PTSNAP\0\0"
NT_FILE, NT_PTSNAP_RING, NT_PTSNAP_TRAILER = 0x46494C45, 0x50540007, 0x50540011
FIRST_SEGMENT = 64
MISC_USER, MISC_BUILD_ID, EXCLUDE_KERNEL = 2, 1 << 14, 1 << 5


def sample():
    return bytearray(sys.stdin.buffer.read())


def our_notes(data):
    """The type of each, and where its descriptor starts and ends."""
    for match in re.finditer(OWNER, bytes(data)):
        name_size, size, kind = struct.unpack_from("<III", data, match.start() - 12)
        if name_size == 7 and kind >> 16 == 0x5054:
            yield kind, match.end(), match.end() + size


def mended(data):
    for _, start, end in our_notes(data):
        struct.pack_into("<I", data, start, zlib.crc32(data[start + 4:end]))
    return data


def replace(*pairs):
    """OLD NEW...: each new text, which may have Python's escapes, is padded with spaces."""
    data = sample()
    texts = [text.encode().decode("unicode_escape").encode("latin-1") for text in pairs]
    for old, new in zip(texts[::2], texts[1::2]):
        assert old in data and len(new) <= len(old), old
        data = data.replace(old, new.ljust(len(old)))
    return mended(data)


def alignment(value):
    data = sample()
    struct.pack_into("<Q", data, FIRST_SEGMENT + 48, int(value))
    return data


def padding(size):
    """Zeros follow the notes in a core, up to the next page."""
    data = sample()
    old, = struct.unpack_from("<Q", data, FIRST_SEGMENT + 32)
    struct.pack_into("<Q", data, FIRST_SEGMENT + 32, old + int(size))
    return data


def note_size(which, field, value):
    """Give the first or last note's size of name (field 0) or of descriptor (1)."""
    data = sample()
    first, = struct.unpack_from("<Q", data, FIRST_SEGMENT + 8)
    last = list(our_notes(data))[-1][1] - 20
    at = first if which == "first" else last
    struct.pack_into("<I", data, at + 4 * int(field), int(value, 0))
    return data


def segment_size(value):
    data = sample()
    struct.pack_into("<Q", data, FIRST_SEGMENT + 32, int(value, 0))
    return data


def trailer_as_segment():
    """Point PT_NOTE at a core's trailer, if it has one, so that readelf shows those notes."""
    data = sample()
    for kind, start, _ in our_notes(data):
        if kind == NT_PTSNAP_TRAILER:
            data[FIRST_SEGMENT + 8:FIRST_SEGMENT + 16] = data[start + 16:start + 24]
            data[FIRST_SEGMENT + 32:FIRST_SEGMENT + 40] = data[start + 24:start + 32]
    return data


def no_file_note():
    data = sample()
    struct.pack_into("<I", data, data.index(struct.pack("<I", NT_FILE) + b"CORE"), 0x7777)
    return data


def same_notes():
    """A core whose note segment is listed 65,000 times."""
    data = sample()
    segment = data[FIRST_SEGMENT:FIRST_SEGMENT + 56]
    struct.pack_into("<Q", data, 32, len(data))
    struct.pack_into("<H", data, 56, 65000)
    return data + segment * 65000


def huge_rings():
    data = sample()
    for kind, start, _ in our_notes(data):
        if kind == NT_PTSNAP_RING:
            struct.pack_into("<Q", data, start + 32, 1 << 30)
    return mended(data)


def flattened(*records):
    body = b"".join(struct.pack(">QQ", at, len(piece)) + piece for at, piece in records)
    return b"makedumpfile".ljust(PAGE, b"\0") + body + b"\xff" * 16


def endless_bitmap():
    """A kdump of 2^52 bytes, whose bitmaps are holes."""
    header = b"KDUMP   ".ljust(428, b"\0") + struct.pack("<III", PAGE, 1, 1 << 26)
    return flattened((0, header), (1 << 60, b"x"))


def endless_segment():
    """An ELF vmcore whose one segment is a hole of 2^60 bytes."""
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQ16xH6x", 4, 62, 1, 0, 64, 1)
    segment = struct.pack("<IIQQQQQQ", 1, 7, PAGE, 0, PAGE, 1 << 60, 1 << 60, 0)
    return flattened((0, header + segment), (1 << 61, b"x"))


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def bomb(byte):
    """The sample and then a terabyte of BYTE, in zstd twice over."""
    run = zstd(bytes([int(byte)]) * (1 << 24)) * 256
    return zstd(zstd(sample())) + zstd(run) * 256


def perf_record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def perf_pipe(records, trace=b"\x02\x82" * 8, flags=0):
    """With one PT event, whose records end in a task and a time."""
    attr = struct.pack("<IIQQQQQ16x", 9, 64, 1 << 10, 0, 6, 0, 1 << 18 | flags)
    info = struct.pack("<11Q", 1, 9, 0, 1, 0, 1, 1 << 10, 0, 0, 0, 0)
    chunk = perf_record(71, struct.pack("<3Q4i", len(trace), 0, 1, 0, 1, -1, 0)) + trace
    return (b"PERFILE2" + struct.pack("<Q", 16) + perf_record(64, attr) + perf_record(70, info) +
            chunk + b"".join(records))


def perf_unmapped():
    """A raw stream as perf.data, with nothing to say what was mapped."""
    return perf_pipe([], bytes(sample()))


def perf_mmap(number):
    path = (b"/lib%d" % number).ljust(16, b"\0")
    return perf_record(1, struct.pack("<ii3Q", 1, 1, (number + 1) * PAGE, PAGE, 0) + path +
                       struct.pack("<iiQ", 1, 1, 1))


def perf_ran(path, build_id, base, first, last):
    """The file PATH, mapped whole at BASE, ran with no branch from FIRST and stopped at LAST."""
    name = os.fsencode(path)
    mapping = struct.pack("<ii3QB3x20sII", 1, 1, int(base, 16), 1 << 24, 0, len(build_id) // 2,
                          bytes.fromhex(build_id), 5, 2)
    mapping += name + bytes(8 - len(name) % 8) + struct.pack("<iiQ", 1, 1, 1)
    fups = [b"\xdd" + struct.pack("<Q", int(address, 16)) for address in (first, last)]
    trace = b"\x02\x82" * 8 + b"\x99\x01" + fups[0] + b"\x02\x23" + fups[1] + b"\x01\0"
    return perf_pipe([perf_record(10, mapping, MISC_USER | (MISC_BUILD_ID if build_id else 0))],
                     trace, EXCLUDE_KERNEL)


def perf_bomb():
    """Records that unpack to 16 GiB."""
    return perf_pipe([perf_record(81, zstd(bytes(1 << 24)))] * 1024)


def perf_forks():
    """10,000 children, each of which inherits 2,000 mappings."""
    forks = (perf_record(7, struct.pack("<4iQiiQ", pid, 1, pid, 1, pid, 1, 1, pid))
             for pid in range(2, 10002))
    return perf_pipe([*map(perf_mmap, range(2000)), *forks])


def perf_files():
    """200,000 different files, as "perf inject --jit" can leave."""
    return perf_pipe(map(perf_mmap, range(200000)))


sys.stdout.buffer.write(globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:]))
