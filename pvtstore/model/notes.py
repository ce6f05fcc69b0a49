"""What a prediction says of how it was made."""

from collections.abc import Mapping

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.messages import Message
from pvtstore.model.derived.rows import ALGORITHM_REVISION
from pvtstore.model.inference.lim import Surroundings
from pvtstore.model.inference.target import Target
from pvtstore.model.source import Source

_INFERRED_FROM = {
    "flash": "flash data",
    "psat": "Psat",
    "density": "density",
    "separator": "Bo or separator test",
    "dl": "DL",
}


def target_notes(source: Source, target: Target, *, blind: bool) -> list[str]:
    """Say where the composition and Psat came from, what was changed, and what QC kept out of the prediction."""
    study, notes = target.study, []
    if blind:
        notes.append("For the best estimate, from all of this oil's own data, use pvtstore summary.")
    if source.synthetic and not study.summary.synthetic:
        notes.append("The archive's synthetic oils are not used, since this oil is not marked as synthetic.")
    if inferred_from := study.summary.inferred_from:
        results = ", ".join(_INFERRED_FROM[name] for name in inferred_from.split())
        notes.append(f"The composition is inferred from this oil's {results}; no lab measured it.")
    if study.summary.psat_psia is None:
        carried = target.baseline.matched_at_degF is not None
        notes.append("Psat is carried from another temperature." if carried else "Psat is predicted, not measured.")
    if what_if := target.what_if:
        changes = {
            "at another temperature": what_if.temperature_degF,
            "recombined with more or less of its own gas": what_if.gor_scf_stb or what_if.psat_psia,
            f"without its {what_if.mud_wt_pct or 0:.1f} wt% of oil-based mud": what_if.cleaned,
            what_if.injection.words if what_if.injection else "": what_if.injection,
        }
        made = ", and ".join(words for words, change in changes.items() if change is not None)
        notes.append(f"What-if: the oil {made}. It starts from the oil's own data, and only the change is simulated.")
    for flag in study.qc_flags:
        about_hidden_point = blind and flag.pressure_psia
        matters = flag.blocks or flag.check_code == "plus_estimated"
        contaminated = flag.check_code == "mud_contamination" and not (what_if and what_if.cleaned)
        if contaminated or (matters and flag.state != "accepted" and not about_hidden_point):
            notes.append(Message.joined(["Not used:" if flag.blocks else "QC:", flag.message]))
    if source.revision < ALGORITHM_REVISION:
        notes.append(
            f"A newer method than version {source.version}'s is answering, from that version's lab data. The numbers "
            "may differ from those issued then; pvtstore history shows any that were saved."
        )
    return notes


def neighbour_notes(around: Surroundings, weighed_by: Mapping[str, str], weights: Mapping[str, Floats]) -> list[str]:
    """Say so when the archive had little or nothing to add to the equation of state, in a test's main result."""
    name, words = next(iter(weighed_by.items()))
    reliance, measured = float(weights[name].sum()), np.isfinite(around.neighbours.residuals[name])
    if reliance > 0.5 or (getattr(around.target.study.own_residuals, name) is not None and not around.target.blind):
        return []
    if not around.in_family.any():
        return ["No stored oil is like this one, so what was not measured rests on the simulation and the prior."]
    why = "the neighbours add little" if around.in_family[measured].any() else "no similar oil has this measurement"
    return [f"{words[0].upper()}{words[1:]} rests mostly on the simulation and the prior: {why}."]
