"""Every rule, in the order of a report. A new rule is one `Rule` and one entry here."""

from mirror.analyzers.techniques.rules.autotune import AUTOTUNE
from mirror.analyzers.techniques.rules.mma import MMA
from mirror.analyzers.techniques.rules.parameters import BLOCK, NUM_WARPS, STAGES
from mirror.analyzers.techniques.rules.tiles import TILE_K, TILE_M, TILE_N

RULES = (MMA, TILE_M, TILE_N, TILE_K, BLOCK, AUTOTUNE, NUM_WARPS, STAGES)
