"""The names of the methods. This module imports nothing, so that listing them is instant."""

from typing import Literal

CceMethod = Literal["lim", "lim-paper", "eos"]
Inputs = Literal["normal", "lumped"]

CCE_METHODS: tuple[CceMethod, ...] = ("lim", "lim-paper", "eos")
EQUATIONS_OF_STATE = ("pr", "srk", "rk", "zj", "pr3", "srk3", "sw")
TREES = ("decision-tree", "random-forest", "extra-trees")
NETWORKS = tuple(f"{shape}-{trainer}" for shape in ("mlp", "cascade") for trainer in ("lm", "br", "scg"))
LEARNERS = (*TREES, "grnn", "rbf", *NETWORKS, "linear")
BO_METHODS = ("lim", *EQUATIONS_OF_STATE, *LEARNERS)
