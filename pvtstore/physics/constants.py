"""Physical constants and published component properties.

Pure components, volume shifts and interaction parameters are the textbook values of Whitson and Brule
(Phase Behavior, SPE Monograph 20) and of Jhaveri and Youngren. Carbon-number cuts have the original
molar masses of Katz and Firoozabadi (JPT, 1978), and the gravities of Whitson's revision of that table.
"""

from typing import NamedTuple

import numpy as np

GAS_CONSTANT = 10.731577089016  # psia ft3 / (lbmol degR)
RANKINE = 459.67
STANDARD_PSIA = 14.696
STANDARD_DEGF = 60.0
SCF_PER_LBMOL = GAS_CONSTANT * (STANDARD_DEGF + RANKINE) / STANDARD_PSIA
FT3_PER_BBL = 5.614583333333
LB_FT3_PER_G_CM3 = 62.427960576
WATER_G_CM3 = 0.999016  # at 60 F
AIR_MOLAR_MASS = 28.9647

LIGHTS = ("N2", "CO2", "H2S", "C1", "C2", "C3", "iC4", "nC4", "iC5", "nC5")
SLATE = (*LIGHTS, "C6", "C7", "C8", "C9", "C10", "C11", "C12+")
METHANE = SLATE.index("C1")
HEPTANES = SLATE.index("C7")

LIGHT_TC_DEGF = np.array([-232.4, 87.9, 212.7, -116.63, 90.09, 206.01, 274.98, 305.65, 369.1, 385.7])
LIGHT_PC_PSIA = np.array([493.0, 1070.6, 1306.0, 667.8, 707.8, 616.3, 529.1, 550.7, 490.4, 488.6])
LIGHT_ACENTRIC = np.array([0.045, 0.231, 0.1, 0.012, 0.091, 0.145, 0.176, 0.193, 0.227, 0.251])
LIGHT_SHIFT = {
    "PR": np.array([-0.1927, -0.0817, -0.1288, -0.1595, -0.1134, -0.0863, -0.0844, -0.0675, -0.0608, -0.039]),
    "SRK": np.array([-0.0079, 0.0833, 0.0466, 0.0234, 0.0605, 0.0825, 0.083, 0.0975, 0.1022, 0.1209]),
}
# Rows: N2, CO2, H2S. Columns: the light components, then every cut from C6 up.
NON_HYDROCARBON_KIJ = {
    "PR": np.array([
        [0.0, 0.0, 0.13, 0.025, 0.01, 0.09, 0.095, 0.095, 0.1, 0.1, 0.115],
        [0.0, 0.0, 0.135, 0.105, 0.13, 0.125, 0.12, 0.115, 0.115, 0.115, 0.115],
        [0.13, 0.135, 0.0, 0.07, 0.085, 0.08, 0.075, 0.075, 0.07, 0.07, 0.055],
    ]),
    "SRK": np.array([
        [0.0, 0.0, 0.12, 0.02, 0.06, 0.08, 0.08, 0.08, 0.08, 0.08, 0.08],
        [0.0, 0.0, 0.12, 0.12, 0.15, 0.15, 0.15, 0.15, 0.15, 0.15, 0.15],
        [0.12, 0.12, 0.0, 0.08, 0.07, 0.07, 0.06, 0.06, 0.06, 0.06, 0.03],
    ]),
}  # fmt: skip

FIRST_CUT, LAST_CUT = 6, 45
_CUT_MW = (
    84, 96, 107, 121, 134, 147, 161, 175, 190, 206, 222, 237, 251, 263, 275, 291, 305, 318, 331, 345,
    359, 374, 388, 402, 416, 430, 444, 458, 472, 486, 500, 514, 528, 542, 556, 570, 584, 598, 612, 626,
)  # fmt: skip
_CUT_SG_THOUSANDTHS = (
    690, 727, 749, 768, 782, 793, 804, 815, 826, 836, 843, 851, 856, 861, 866, 871, 876, 881, 885, 888,
    892, 896, 899, 902, 905, 909, 912, 915, 917, 920, 922, 925, 927, 929, 931, 933, 934, 936, 938, 940,
)  # fmt: skip


class Species(NamedTuple):
    """Something that a lab reports: the slate component it joins, its molar mass and its liquid gravity."""

    joins: str
    mw: float
    sg: float


SPECIES = {
    "N2": Species("N2", 28.013, 0.807),
    "H2": Species("N2", 2.016, 0.071),
    "He": Species("N2", 4.003, 0.125),
    "O2": Species("N2", 31.999, 1.142),
    "Ar": Species("N2", 39.948, 1.396),
    "CO": Species("N2", 28.01, 0.789),
    "CO2": Species("CO2", 44.01, 0.817),
    "H2S": Species("H2S", 34.076, 0.799),
    "C1": Species("C1", 16.043, 0.3),
    "C2": Species("C2", 30.07, 0.356),
    "C3": Species("C3", 44.097, 0.507),
    "iC4": Species("iC4", 58.124, 0.563),
    "nC4": Species("nC4", 58.124, 0.584),
    "C4": Species("nC4", 58.124, 0.578),
    "neoC5": Species("iC5", 72.151, 0.597),
    "iC5": Species("iC5", 72.151, 0.625),
    "nC5": Species("nC5", 72.151, 0.631),
    "C5": Species("nC5", 72.151, 0.628),
    "cyclopentane": Species("C6", 70.134, 0.75),
    "methylcyclopentane": Species("C7", 84.161, 0.754),
    "benzene": Species("C7", 78.114, 0.884),
    "cyclohexane": Species("C7", 84.161, 0.783),
    "methylcyclohexane": Species("C8", 98.188, 0.774),
    "toluene": Species("C8", 92.141, 0.872),
    "ethylbenzene": Species("C9", 106.167, 0.872),
    "m/p-xylene": Species("C9", 106.167, 0.868),
    "o-xylene": Species("C9", 106.167, 0.885),
    "1,2,4-trimethylbenzene": Species("C10", 120.194, 0.88),
} | {
    f"C{number}": Species(f"C{number}" if number < 12 else "C12+", mw, sg / 1000)
    for number, mw, sg in zip(range(FIRST_CUT, LAST_CUT + 1), _CUT_MW, _CUT_SG_THOUSANDTHS, strict=True)
}
PLUS_FRACTIONS = {f"C{number}+": number for number in range(FIRST_CUT, LAST_CUT + 1)}


def api_gravity(sg: float) -> float:
    """Convert a specific gravity to degrees API.

    >>> api_gravity(1.0)
    10.0
    """
    return 141.5 / sg - 131.5


def specific_gravity(api: float) -> float:
    """Convert degrees API to a specific gravity."""
    return 141.5 / (api + 131.5)
