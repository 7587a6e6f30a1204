"""The instruction sets that the kernels are generated for."""

from dataclasses import dataclass

import torch

from fewlabels_ml.devices import processor_features


@dataclass(frozen=True)
class InstructionSet:
    engine: str
    llvm_processor: str
    llvm_features: str
    # Floats in a register.
    lanes: int
    # A tile of sums is two registers wide, and as high as the number of registers allows.
    tile_rows: int
    # Whether one instruction multiplies bytes and adds them to 32-bit sums.
    vnni: bool

    @property
    def register_bytes(self) -> int:
        return 4 * self.lanes

    @property
    def tile_columns(self) -> int:
        return 2 * self.lanes


AVX2 = InstructionSet("avx2-int8", "haswell", "", lanes=8, tile_rows=6, vnni=False)
# Without that feature, LLVM splits the 16-bit VNNI instruction in two.
AVX512 = InstructionSet("avx512-int8", "cascadelake", "+fast-dpwssd", lanes=16, tile_rows=13, vnni=True)


def available_instruction_sets() -> list[InstructionSet]:
    capability = torch.backends.cpu.get_cpu_capability()
    if capability == "AVX512" and "avx512_vnni" in processor_features():
        return [AVX2, AVX512]
    return [AVX2] if capability in ("AVX2", "AVX512") else []
