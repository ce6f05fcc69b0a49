"""The names of the methods. This module imports nothing, so that listing them is instant."""

from typing import Literal

Inputs = Literal["normal", "lumped"]
GorBasis = Literal["flash", "first-stage"]
Basis = Literal["whitson-torp", "conventional"]
"""How a liberation is turned into Bo and Rs per stock-tank barrel."""

CORRELATION_METHODS = ("standing", "vasquez-beggs", "glaso", "al-marhoun", "velarde", "valko-mccain")
CCE_METHODS = ("lim", "lim-paper", "eos", *CORRELATION_METHODS)
GAS_CORRELATION_METHODS = ("dak", "nemeth-kennedy", "elsharkawy")
EQUATIONS_OF_STATE = ("pr", "srk", "rk", "zj", "pr3", "srk3", "sw")
TREES = ("decision-tree", "random-forest", "extra-trees")
NETWORKS = tuple(f"{shape}-{trainer}" for shape in ("mlp", "cascade") for trainer in ("lm", "br", "scg"))
LEARNERS = (*TREES, "grnn", "rbf", *NETWORKS, "linear")
BO_METHODS = ("lim", *CORRELATION_METHODS, *EQUATIONS_OF_STATE, *LEARNERS)


def methods_for(test: str, fluid_type: str = "oil") -> tuple[str, ...]:
    """Name the methods that can predict a test of a type of fluid."""
    own = {
        ("oil", "cce"): CCE_METHODS,
        ("oil", "bo"): BO_METHODS,
        ("gas", "cce"): ("lim", "eos", *GAS_CORRELATION_METHODS),
    }
    return own.get((fluid_type, test), ("lim", "eos"))
