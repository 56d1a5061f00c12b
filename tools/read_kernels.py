"""Lists what nvcc makes of each kernel for an H100 (sm_90), and fails on code that is slow or rounds wrongly.

It compiles each .cu file again with the build's own command, and reads the PTX and the assembler's report.
"""

import argparse
import json
import linecache
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# Of one multiprocessor of sm_90. A warp's registers come in units, and some shared memory is reserved for a block.
MOST_WARPS = 64
REGISTERS = 65536
REGISTER_UNIT = 256
SHARED_BYTES = 228 << 10
RESERVED_SHARED_BYTES = 1 << 10
WARP_THREADS = 32
BLOCK_WARPS = 8

# The assembler may fuse an addition or a multiplication that names no rounding.
FORBIDDEN = {
    "a 64-bit division": re.compile(r"(div|rem)\.[su]64"),
    "an approximate instruction": re.compile(r".*\.(approx|full|ftz)\b.*"),
    "an instruction that may be contracted": re.compile(r"(add|sub|mul)\.f(32|64)|mad\..*f(32|64)"),
}
SPELLS_OUT_FMA = re.compile(r"\bfmaf?\(")


@dataclass
class Kernel:
    name: str
    registers: int = 0
    spilled_bytes: int = 0
    stack_bytes: int = 0
    shared_bytes: int = 0
    faults: set[str] = field(default_factory=set)

    def occupancy(self) -> float:
        """The share of a multiprocessor's warps that its blocks can fill."""
        warp_registers = -(-self.registers * WARP_THREADS // REGISTER_UNIT) * REGISTER_UNIT
        by_registers = REGISTERS // warp_registers // BLOCK_WARPS
        by_shared_memory = SHARED_BYTES // (self.shared_bytes + RESERVED_SHARED_BYTES)
        return min(MOST_WARPS, BLOCK_WARPS * min(by_registers, by_shared_memory)) / MOST_WARPS


def number_before(words: str, report: str) -> int:
    found = re.search(rf"(\d+) {words}", report)
    return int(found[1]) if found else 0


def read_report(report: str) -> dict[str, Kernel]:
    """Every kernel is one loop over its work, so any spill is in a loop."""
    kernels = {}
    for part in report.split("Compiling entry function '")[1:]:
        kernel = Kernel(
            name=part.split("'")[0],
            registers=number_before("registers", part),
            spilled_bytes=number_before("bytes spill stores", part),
            stack_bytes=number_before("bytes stack frame", part),
            shared_bytes=number_before("bytes smem", part),
        )
        if kernel.spilled_bytes:
            kernel.faults.add(f"a spill of {kernel.spilled_bytes} bytes")
        kernels[kernel.name] = kernel
    return kernels


def fault_of(instruction: str, source_line: str) -> str | None:
    for fault, pattern in FORBIDDEN.items():
        if pattern.fullmatch(instruction):
            return fault
    if instruction.startswith("fma.") and not SPELLS_OUT_FMA.search(source_line):
        return "a fused multiply-add that the source does not have"
    return None


def read_ptx(ptx: str, kernels: dict[str, Kernel]) -> None:
    """A function that is not inlined is blamed on all the file's kernels."""
    paths = dict(re.findall(r'^\s*\.file\s+(\d+)\s+"([^"]*)"', ptx, re.MULTILINE))
    blamed = list(kernels.values())
    path, number = "", 0

    for line in ptx.splitlines():
        if entry := re.search(r"\.entry (\w+)", line):
            blamed = [kernels[entry[1]]]
        elif re.search(r"\.func\b", line):
            blamed = list(kernels.values())
        elif location := re.match(r"\s*\.loc\s+(\d+)\s+(\d+)", line):
            path, number = paths[location[1]], int(location[2])
        elif instruction := re.match(r"\s*(?:@!?%\w+\s+)?([a-z][\w.]*)\s", line):
            fault = fault_of(instruction[1], linecache.getline(path, number))
            for kernel in blamed if fault else []:
                kernel.faults.add(f"{fault} ({instruction[1]}) at {Path(path).name}:{number}")


def readable_name(mangled: str) -> str:
    """Without its type, its argument, or the casts and scopes among its template's."""
    name = subprocess.check_output(["c++filt", "--no-params", mangled], text=True).strip()
    return re.sub(r"\(\w+\)|&\w+::", "", name)


def read_file(entry: dict[str, str]) -> list[Kernel]:
    words = shlex.split(entry["command"])
    del words[words.index("-o") : words.index("-o") + 2]
    words = [word for word in words if word != "-c" and not word.startswith("--generate-code")]

    with tempfile.TemporaryDirectory() as folder:
        words += ["-cubin", "-arch=sm_90", "-lineinfo", "-Xptxas=-v", "--keep", "--keep-dir", folder]
        done = subprocess.run([*words, "-o", f"{folder}/out"], cwd=entry["directory"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"nvcc cannot compile {entry['file']}:\n{done.stderr}")

        kernels = read_report(done.stderr)
        read_ptx(next(Path(folder).glob("*.ptx")).read_text(), kernels)

    for kernel in kernels.values():
        kernel.name = f"{Path(entry['file']).stem}: {readable_name(kernel.name)}"
    return list(kernels.values())


def print_table(kernels: list[Kernel]) -> None:
    width = max(len(kernel.name) for kernel in kernels)
    print(f"{'kernel':{width}}  registers  spilled  stack  shared  occupancy")
    for k in kernels:
        sizes = f"{k.registers:9}  {k.spilled_bytes:7}  {k.stack_bytes:5}  {k.shared_bytes:6}"
        print(f"{k.name:{width}}  {sizes}  {k.occupancy():9.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path(__file__).parent.parent / "build")
    commands = parser.parse_args().build / "compile_commands.json"
    entries = json.loads(commands.read_text()) if commands.exists() else []
    entries = [entry for entry in entries if entry["file"].endswith(".cu")]
    if not entries:
        sys.exit(f"{commands.parent} has no CUDA kernels: run 'tools/build --with cuda' first")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        kernels = sorted((kernel for some in pool.map(read_file, entries) for kernel in some), key=lambda k: k.name)
    print_table(kernels)

    faults = [f"{kernel.name} has {fault}" for kernel in kernels for fault in sorted(kernel.faults)]
    if faults:
        sys.exit("\n".join(faults))
    print(f"None of the {len(kernels)} kernels has a spill, a 64-bit division or a rounding of its own.")


if __name__ == "__main__":
    main()
