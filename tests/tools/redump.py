#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""redump.py KIND [ARG...] <SAMPLE >FILE: a sample as another dumper would have written it.

All kinds but apport take the sample vmcore.  They follow the dumpers' own sources, and use
none of our code.
"""
import base64
import struct
import sys
import zlib

PAGE = 4096
PT_LOAD, PT_NOTE = 1, 4
KERNEL_IMAGE = 0xFFFFFFFF80000000
DIRECT_MAP = 0xFFFF888000000000
PLACEHOLDER = b"FAKE1=IGNORE1\nFAKE2=IGNORE2\nFAKE3=IGNORE3\n"

sample = sys.stdin.buffer.read()
out = sys.stdout.buffer


def pages():
    """The sample's pages, by physical address."""
    found = {}
    for i in range(struct.unpack_from("<H", sample, 56)[0]):
        kind, offset, address, size = struct.unpack_from("<I4xQ8xQQ", sample, 64 + 56 * i)
        if kind == PT_LOAD:
            found[address] = sample[offset:offset + size]
    return found


def vmcoreinfo():
    start = sample.index(b"OSRELEASE=")
    return sample[start:sample.index(b"\0", start)]


def note(owner, data, kind=0):
    header = struct.pack("<III", len(owner) + 1, len(data), kind)
    return header + owner + bytes(4 - len(owner) % 4) + data + bytes(-len(data) % 4)


def with_kernel(text=b""):
    """The pages, and those in which a kernel keeps its release and its vmcoreinfo."""
    release = vmcoreinfo().split()[0].split(b"=")[1]
    text += vmcoreinfo() + b"SYMBOL(init_uts_ns)=%x\n" % (KERNEL_IMAGE + PAGE)
    return {PAGE: release.ljust(PAGE, b"\0"),
            2 * PAGE: note(b"VMCOREINFO", text).ljust(PAGE, b"\0"), **pages()}


def write_elf(notes, segments, machine=62):
    """Each segment is a virtual address, a physical one and a size.  Its data must follow."""
    out.write(b"\x7fELF\2\1\1".ljust(16, b"\0"))
    out.write(struct.pack("<HHIQQ12xHHH6x", 4, machine, 1, 0, 64, 64, 56, 1 + len(segments)))
    offset = 64 + 56 * (1 + len(segments))
    out.write(struct.pack("<IIQ16xQQ8x", PT_NOTE, 0, offset, len(notes), len(notes)))
    offset += len(notes)
    for virtual, physical, size in segments:
        out.write(struct.pack("<II5Q8x", PT_LOAD, 0, offset, virtual, physical, size, size))
        offset += size
    out.write(notes)


def write_paged_elf(notes, memory, machine=62):
    write_elf(notes, [(0, address, PAGE) for address in memory], machine)
    out.writelines(memory.values())


def raw():
    """As QEMU's pmemsave.  The output must be a file, and is sparse."""
    start = out.tell()
    for address, page in sorted(pages().items()):
        out.seek(start + address)
        out.write(page)


def one_segment(is_mapped=""):
    """As cloud-hypervisor does for one region of RAM; vm2core gives it a virtual address too."""
    write_elf(note(b"VMCOREINFO", vmcoreinfo()),
              [(DIRECT_MAP if is_mapped else 0, 0, max(pages()) + PAGE)])
    raw()


def notes(*names):
    """An ELF vmcore with these notes.  Unless one is the real one, memory has that."""
    known = {
        "real": note(b"VMCOREINFO", vmcoreinfo()),
        "placeholder": note(b"VMCOREINFO", PLACEHOLDER),
        "release": note(b"VMCOREINFO", vmcoreinfo().split()[0]),
        "empty": note(b"VMCOREINFO", b""),
        "device": note(b"LINUX", bytes(20 << 20), 0x700),
    }
    write_paged_elf(b"".join(known[name] for name in names),
                    pages() if "real" in names else with_kernel())


def i386_label():
    """As QEMU does if the first CPU has left long mode."""
    write_paged_elf(note(b"VMCOREINFO", vmcoreinfo()), pages(), 3)


def kdump(machine, line="", part="0", parts="1"):
    """With LINE added to vmcoreinfo; or one of the PARTS that "makedumpfile --split" writes."""
    memory = {address // PAGE: page for address, page in sorted(pages().items())}
    frames = max(memory) + 1
    bounds = [0] + [list(memory)[i * len(memory) // int(parts)] for i in range(1, int(parts))]
    first, end = (bounds + [frames])[int(part):int(part) + 2]
    bitmap = sum(1 << frame for frame in memory).to_bytes(-(-frames // 8 // PAGE) * PAGE, "little")
    info = note(b"VMCOREINFO", vmcoreinfo() + line.encode())
    name = machine.encode().decode("unicode_escape").encode("latin-1")
    header = struct.pack("<8sI260x65s87x5I", b"KDUMP   ", 6, name, 1, PAGE, 1,
                         2 * len(bitmap) // PAGE, frames)
    subheader = struct.pack("<QII11Q", 0, 0, parts != "1", first, end, 0, 0, PAGE + 104, len(info),
                            0, 0, first, end, frames)
    out.write(header.ljust(PAGE, b"\0") + (subheader + info).ljust(PAGE, b"\0") + 2 * bitmap)

    packed = [zlib.compress(page) for frame, page in memory.items() if first <= frame < end]
    packed = [(data, 1) if len(data) < PAGE else (zlib.decompress(data), 0) for data in packed]
    offset = 2 * PAGE + 2 * len(bitmap) + 24 * len(packed)
    for data, codec in packed:
        out.write(struct.pack("<QII8x", offset, len(data), codec))
        offset += len(data)
    out.writelines(data for data, _ in packed)


def apport(key, line_size):
    """The sample is compressed already.  Each line is padded by itself."""
    size = int(line_size)
    out.write(b"ProblemType: Crash\nProcMaps:\n CoreDump: base64\nBlob: base64\n AAAA\n")
    out.write(key.encode() + b": base64\n")
    for start in range(0, len(sample), size):
        out.write(b" " + base64.b64encode(sample[start:start + size]) + b"\n")
    out.write(b"Title: added later\n")


globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
