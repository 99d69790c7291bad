"""The GPU models that claims name, and the exact devices that count as each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    product: str
    architecture: str
    #: KernelBot's names for the fleets that have this model.
    runners: tuple[str, ...]
    #: The driver's names for it. An H100 PCIe is not the `H100` of a leaderboard.
    devices: tuple[str, ...]


GPUS = (
    Gpu("NVIDIA T4", "sm_75", ("T4",), ("Tesla T4",)),
    Gpu("NVIDIA L4", "sm_89", ("L4",), ("NVIDIA L4",)),
    Gpu("NVIDIA A100", "sm_80", ("A100",), ("NVIDIA A100-SXM4-80GB", "NVIDIA A100 80GB PCIe")),
    Gpu("NVIDIA H100", "sm_90", ("H100",), ("NVIDIA H100 80GB HBM3",)),
    Gpu("NVIDIA H200", "sm_90", ("H200",), ("NVIDIA H200",)),
    Gpu("NVIDIA B200", "sm_100", ("B200", "B200_Nebius", "NVIDIA"), ("NVIDIA B200",)),
    Gpu("AMD Instinct MI300X", "gfx942", ("MI300", "MI300x8"), ("AMD Instinct MI300X",)),
    Gpu("AMD Instinct MI325X", "gfx942", ("MI325X",), ("AMD Instinct MI325X",)),
    Gpu("AMD Instinct MI355X", "gfx950", ("MI355X",), ("AMD Instinct MI355X",)),
)

_BY_NAME = {
    name.casefold(): gpu for gpu in GPUS for name in (gpu.product, *gpu.runners, *gpu.devices)
}


def find_gpu(name: str) -> Gpu | None:
    """The model that a runner label, product or device name stands for, if it is a known one."""
    return _BY_NAME.get(name.strip().casefold())
