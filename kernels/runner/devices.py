"""The device that the judge and the contestant share."""

import ctypes
import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch

from mirror.values.errors import CannotRunError
from mirror.values.runs import CPU


@dataclass(frozen=True)
class Device:
    #: The driver's name for it.
    name: str
    torch: torch.device
    memory: int = 0
    #: What makes the contestant see this GPU as its only one.
    environment: Mapping[str, str] = field(default_factory=dict)
    driver: str | None = None
    #: NVIDIA's name for this very card.
    uuid: str | None = None
    #: The number in its `/dev/nvidia` node.
    minor: int | None = None

    @property
    def is_gpu(self) -> bool:
        return self.name != CPU

    @property
    def is_amd(self) -> bool:
        return self.is_gpu and torch.version.hip is not None

    def synchronize(self) -> None:
        if self.is_gpu:
            torch.cuda.synchronize(self.torch)

    def release_memory(self) -> None:
        """What torch keeps cached for the judge would be missing for the kernel."""
        if self.is_gpu:
            torch.cuda.empty_cache()

    def has_other_processes(self) -> bool:
        """Whether NVIDIA's driver lists a process besides this one. Ask while no contestant lives.

        Inside a container its process ids are the host's, so they are only counted.
        """
        if self.uuid is None or not shutil.which("nvidia-smi"):
            return False
        self.synchronize()  # This process is listed only once it has a context.
        query = ["--query-compute-apps=pid", "--format=csv,noheader", f"--id={self.uuid}"]
        listing = subprocess.run(["nvidia-smi", *query], capture_output=True, text=True)
        return len({pid for pid in listing.stdout.split() if pid.isdigit()}) > 1


def find_device(choice: str | None = None) -> Device:
    """`cpu`, `gpu`, or by default torch's current GPU if it has one."""
    if choice == CPU or (choice is None and not torch.cuda.is_available()):
        return Device(CPU, torch.device(CPU))
    if not torch.cuda.is_available():
        raise CannotRunError(f"torch {torch.__version__} sees no GPU. `mirror doctor` says more.")
    index = torch.cuda.current_device()
    gpu = torch.cuda.get_device_properties(index)
    if torch.version.hip:
        names = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
        environment = {name: os.environ[name] for name in names if name in os.environ}
        return Device(gpu.name, torch.device("cuda", index), gpu.total_memory, environment)
    uuid = f"{'MIG' if ' MIG ' in gpu.name else 'GPU'}-{gpu.uuid}"
    device, environment = torch.device("cuda", index), {"CUDA_VISIBLE_DEVICES": uuid}
    driver, minor = _ask_nvml(uuid)
    return Device(gpu.name, device, gpu.total_memory, environment, driver, uuid, minor)


def _ask_nvml(uuid: str) -> tuple[str | None, int | None]:
    """The driver's version, and the card's minor number."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None, None
    if nvml.nvmlInit_v2():
        return None, None
    version, card, minor = ctypes.create_string_buffer(80), ctypes.c_void_p(), ctypes.c_uint()
    nvml.nvmlSystemGetDriverVersion(version, len(version))
    failed = nvml.nvmlDeviceGetHandleByUUID(uuid.encode(), ctypes.byref(card))
    failed = failed or nvml.nvmlDeviceGetMinorNumber(card, ctypes.byref(minor))
    nvml.nvmlShutdown()
    has_node = not failed and Path(f"/dev/nvidia{minor.value}").exists()
    return version.value.decode() or None, minor.value if has_node else None
