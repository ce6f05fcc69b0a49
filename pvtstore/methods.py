"""The names of the methods. This module imports nothing, so that listing them is instant."""

from typing import Literal

Inputs = Literal["normal", "lumped"]
GorBasis = Literal["flash", "first-stage"]
FluidType = Literal["oil", "gas"]
Basis = Literal["whitson-torp", "conventional"]
"""How a liberation is turned into Bo and Rs per stock-tank barrel."""

CORRELATION_METHODS = ("standing", "vasquez-beggs", "glaso", "al-marhoun", "velarde", "valko-mccain")
CCE_METHODS = ("lim", "lim-paper", "eos", *CORRELATION_METHODS)
EQUATIONS_OF_STATE = ("pr", "srk", "rk", "zj", "pr3", "srk3", "sw")
TREES = ("decision-tree", "random-forest", "extra-trees")
NETWORKS = tuple(f"{shape}-{trainer}" for shape in ("mlp", "cascade") for trainer in ("lm", "br", "scg"))
LEARNERS = (*TREES, "grnn", "rbf", *NETWORKS, "linear")
BO_METHODS = ("lim", *CORRELATION_METHODS, *EQUATIONS_OF_STATE, *LEARNERS)


def methods_for(test: str) -> tuple[str, ...]:
    """Name the methods that can predict a test."""
    return {"cce": CCE_METHODS, "bo": BO_METHODS}.get(test, ("lim", "eos"))
