"""Every rule, in the order of a report."""

from mirror.analyzers.techniques.rules import host, instructions, memory, parameters, schedules
from mirror.analyzers.techniques.rules.autotune import AUTOTUNE
from mirror.analyzers.techniques.rules.mma import MMA
from mirror.analyzers.techniques.rules.tiles import TILE_K, TILE_M, TILE_N

RULES = (
    *(MMA, TILE_M, TILE_N, TILE_K, AUTOTUNE),
    *parameters.RULES,
    *schedules.RULES,
    *instructions.RULES,
    *memory.RULES,
    *host.RULES,
)
