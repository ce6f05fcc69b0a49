"""The GOR of an oil that has a Psat and no GOR, as under a gas cap.

It is the GOR at which the same oil would be predicted to have that Psat. So the two predictions invert each other,
and the neighbours and priors that inform one inform the other.
"""

from dataclasses import replace
from math import log, sqrt

from pvtstore.lab import Fluid, Sample
from pvtstore.model.derivation import derive
from pvtstore.model.derived.inferred_composition import PsatMiss
from pvtstore.model.inference.target import Target
from pvtstore.model.predictor import Predictor
from pvtstore.model.source import Source

_ROUNDS = 3


def with_implied_gor(source: Source, fluid: Fluid, target: Target) -> Target:
    """Infer the target's composition again, allowing for how far a typical oil's Psat is expected to miss.

    The miss depends on the GOR in turn. After the first round each goes halfway, since whole steps can oscillate.
    """
    miss: PsatMiss | None = None
    for _ in range(_ROUNDS):
        if not (expected := _expected_miss(source, fluid.sample, target)):
            break
        miss = expected._replace(mean=(expected.mean + miss.mean) / 2) if miss else expected
        studies = derive([fluid], source.settings, as_neighbours=False, psat_miss=miss)
        study = next(study for study in studies if study.key == target.study.key)
        if not study.baselines:
            break
        target = replace(target, study=study, siblings=studies, stored=False)
    return target


def _expected_miss(source: Source, sample: Sample, target: Target) -> PsatMiss | None:
    """Predict the Psat of an oil with the target's flash data, as they are now inferred, and nothing else."""
    study, flash = target.study, target.study.descriptors[0]
    described = replace(
        sample,
        temperature_degF=study.baseline.matched_at_degF,
        gor_scf_stb=flash.gor_scf_stb,
        api=flash.api,
        gas_gravity=flash.gas_gravity,
    )
    (twin,) = derive([Fluid(study.key.fluid_id, (described,))], source.settings, as_neighbours=False)
    if not twin.baselines:
        return None
    prediction = Predictor(source).predict(Target(twin))
    place = prediction.estimate.quantities.index("psat")
    spread = sqrt(prediction.estimate.covariance[place, place])
    return PsatMiss(mean=log(prediction.psat_psia / twin.baseline.psat_psia), spread=spread)
