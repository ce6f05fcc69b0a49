"""What a volatile oil's liquid volumes below Psat, from its CCE or CVD, say of its shrinkage.

The liquid of either test shrinks almost as the DL's oil does, and the simulation gives the small difference:

    liquid / volume at Psat = the simulated one x (Bod / Bod at Psat) / the simulated (Bod / Bod at Psat)
"""

from collections.abc import Sequence

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.model.bands import column_of
from pvtstore.model.derived.rows import CvdRow, Derived, GasCceRow
from pvtstore.model.inference.estimate import Corrections, Measured
from pvtstore.model.properties.dl_curves import DlCurves, SimulatedDl
from pvtstore.model.properties.pressures import along, share_of
from pvtstore.physics.simulated import DEPLETION_GRID
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.cce import AT_PSAT

_ERROR = 0.015  # of a lab's liquid volume, with the simulation's in that difference
_LOWEST_SHARE = 0.1  # below it a DL vaporises oil that the other tests keep


def keep_liquid_volumes(lab: Accepted, study: Derived) -> None:
    """Add the accepted steps that have a liquid volume to a study's rows."""
    highest = (1 - AT_PSAT) * (lab.psat_psia or 0)
    steps = [step for step in lab.gas_cce if step.liquid_pct_of_vsat and step.pressure_psia < highest]
    stages = [stage for stage in lab.cvd if stage.pressure_psia < highest]
    study.gas_cce_curves = [
        GasCceRow(i, step.pressure_psia, None, step.relative_volume, step.liquid_pct_of_vsat)
        for i, step in enumerate(steps)
    ]
    study.cvd_curves = [CvdRow.of(i, stage) for i, stage in enumerate(stages)]


def measured_shrinkage(study: Derived, residuals: tuple[str, ...]) -> Measured:
    """Return ln(Bod / Bod at Psat) as the liquid volumes imply it. The DL's curves read the `residuals`."""
    dl, shares, values = SimulatedDl(study.simulation), np.empty(0), np.empty(0)
    tests: list[tuple[Sequence[object], Sequence[object]]] = [
        (study.gas_cce_curves, study.baseline_dropout),
        (study.cvd_curves, study.baseline_cvd),
    ]
    for rows, steps in (test for test in tests if all(test)):
        pressure, liquid_pct = column_of(rows, "pressure_psia"), column_of(rows, "liquid_pct_of_vsat")
        simulated = column_of(steps, "liquid_volume")
        share = share_of(pressure, study.summary.psat_psia or np.nan)
        share, liquid = (column[(share > _LOWEST_SHARE) & (liquid_pct > 0)] for column in (share, liquid_pct / 100))
        shrunk = along(share, dl.shares, dl.columns["bod"]) / dl.columns["bod"][0]
        shares, values = (
            np.append(shares, share),
            np.append(values, shrunk * liquid / along(share, DEPLETION_GRID, simulated)),
        )

    def ln_shrinkage(corrections: Corrections) -> Floats:
        curves = DlCurves(dl, corrections)
        return np.asarray(np.log(along(shares, dl.shares, curves.bod) / curves.bod_sat))

    return Measured(ln_shrinkage, np.log(values), np.full(len(values), _ERROR), residuals)
