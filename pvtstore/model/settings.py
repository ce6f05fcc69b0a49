"""The settings that an archive stores and versions, with their defaults."""

from pvtstore.qc.checks import TOLERANCES

PAPER_SETTINGS = {
    "paper.gain.psat": 1.0,
    "paper.gain.p2": 1.0,
    "paper.gain.rho_sat": 1.0,
    "paper.gain.compression": 1.0,
    "paper.step_limit": 0.7,  # the largest change in the logarithm of an endpoint
    "paper.ridge": 1.0,
    "paper.mad_limit": 3.0,  # robust standard deviations
    "paper.decay": 2.0,  # per unit of sensitivity-weighted distance
}
DEFAULT_SETTINGS = TOLERANCES | PAPER_SETTINGS
