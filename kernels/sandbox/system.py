"""The parts of the host that programs need in order to start, and that hold nobody's data."""

from pathlib import Path

_PROGRAM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include")

# Not /usr as a whole: containers often keep the user's own project in /usr/src.
SYSTEM_PATHS = (
    *(Path(root, name) for root in ("/", "/usr", "/usr/local") for name in _PROGRAM_FOLDERS),
    Path("/etc/alternatives"),
    Path("/etc/ld.so.cache"),
    Path("/sys/devices/system"),
)

_GPU_PATTERNS = (
    "usr/local/cuda*",
    "usr/local/nvidia",
    "opt/rocm*",
    # Kernels name these by their paths in KernelBot's images.
    "opt/cutlass",
    "usr/local/cutlass",
    "opt/mathdx",
    # The drivers look up the GPU's place on the bus.
    "sys/bus/pci",
    "sys/class/drm",
    "sys/class/kfd",
    "sys/devices",
    "sys/module",
)
_GPU_DEVICE_PATTERNS = (
    "dev/nvidiactl",
    "dev/nvidia-uvm*",
    "dev/kfd",
    "dev/dri",
)
_MIG_MINORS = Path("/proc/driver/nvidia-caps/mig-minors")


def gpu_paths() -> tuple[Path, ...]:
    return _matching(_GPU_PATTERNS)


def gpu_devices(minor: int | None) -> tuple[Path, ...]:
    """With `minor`, only that one of NVIDIA's cards: another may be timing a kernel."""
    return _matching((f"dev/nvidia{'[0-9]*' if minor is None else minor}", *_GPU_DEVICE_PATTERNS))


def mig_devices(
    minor: int, gpu_instance: int, compute_instance: int, table: Path = _MIG_MINORS
) -> tuple[Path, ...]:
    """The two nodes that admit to one MIG instance. Others there could reconfigure the card."""
    instance = f"gpu{minor}/gi{gpu_instance}"
    wanted = (f"{instance}/access", f"{instance}/ci{compute_instance}/access")
    try:
        rows = [line.partition(" ") for line in table.read_text().splitlines()]
    except OSError:
        return ()
    return tuple(
        Path(f"/dev/nvidia-caps/nvidia-cap{number.strip()}")
        for name, _, number in rows
        if name in wanted
    )


def _matching(patterns: tuple[str, ...]) -> tuple[Path, ...]:
    return tuple(path for pattern in patterns for path in sorted(Path("/").glob(pattern)))
