"""Correlations for gases as methods: Dranchuk and Abou-Kassem's Z, alone or with a correlation's dew point."""

from dataclasses import replace
from math import log
from typing import Any

from pvtstore.errors import PredictionError
from pvtstore.fluid_types import GAS
from pvtstore.model.baselines.eos import as_simulated
from pvtstore.model.inference.estimate import Estimate
from pvtstore.model.properties.gas_curves import GasCceCurves, SimulatedGas
from pvtstore.model.properties.prediction import Prediction
from pvtstore.physics.constants import STANDARD_PSIA
from pvtstore.physics.natural_gas import DEW_POINT_CORRELATIONS


def correlated_gas(prediction: Prediction[Any], name: str) -> Prediction[Any]:
    """Answer by one correlation. A correlation gives no liquid, so the dropout is the equation of state's."""
    simulation, residuals = prediction.simulation, dict(as_simulated(prediction.simulation, GAS))
    words, has_dew_point = "Z is Dranchuk and Abou-Kassem's", prediction.curves.has_dew_point
    residuals["psat"] = prediction.estimate.expected["psat"]
    if correlation := DEW_POINT_CORRELATIONS.get(name):
        dew_point = correlation.dew_point_psia(simulation.slate, simulation.temperature_degF)
        if not (simulation.dropout and dew_point > STANDARD_PSIA):
            raise PredictionError(
                f"{correlation.title} gives fluid {prediction.fluid_id} no dew point. Try another --method."
            )
        residuals["psat"], has_dew_point = log(dew_point / simulation.baseline.psat_psia), True
        words += f", and the dew point is {correlation.title}'s"
    curves = GasCceCurves(SimulatedGas(simulation, correlation_weight=1.0), residuals, has_dew_point)
    notes = [f"{words}. The rest is the equation of state's, and there are no bands."]
    return replace(prediction, given_curves=curves, estimate=Estimate.certain(residuals), neighbours=[], notes=notes)
