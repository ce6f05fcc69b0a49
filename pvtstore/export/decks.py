"""Black-oil keywords for Eclipse and OPM Flow. Users' text appears only in comments."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from pvtstore.errors import ExportError
from pvtstore.export.black_oil import BlackOil
from pvtstore.export.deck_checks import against_lab, density_misfit
from pvtstore.export.deck_limits import past_limits
from pvtstore.export.deck_options import DeckOptions
from pvtstore.export.deck_rules import broken_rule, invalid_tables
from pvtstore.export.deck_text import about, check_table, comment, row, water_cautions
from pvtstore.export.printed_tables import PrintedTables
from pvtstore.messages import sentence_in
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.cases import Case, Cases
from pvtstore.physics import viscosity
from pvtstore.physics.water import Water, brine
from pvtstore.report.words import separator_words, with_unit
from pvtstore.spool import spooled
from pvtstore.units import System, converted

_UNITS = {
    "field": "FIELD units: psia, Rs in Mscf/stb, Rv in stb/Mscf, Bo and Bw in rb/stb, Bg in rb/Mscf, cP, lb/ft3.",
    "metric": "METRIC units: barsa, Rs and Rv in sm3/sm3, Bo, Bg and Bw in rm3/sm3, cP, kg/m3.",
}
_COLUMNS = {
    "PVTO": ("Rs", "pressure", "Bo", "viscosity"),
    "PVDG": ("pressure", "Bg", "viscosity"),
    "PVTG": ("pressure", "Rv", "Bg", "viscosity"),
    "PVTW": ("pressure", "Bw", "cw", "viscosity", "viscosibility"),
    "DENSITY": ("oil", "water", "gas"),
}
_DENSITY_TOLERANCE = 0.02
_SPARE_DRAWS = 20
_LITTLE_OF_A_RANGE = 0.5


class _Region(NamedTuple):
    """One PVT region: a case of an oil."""

    case: Case
    oil: BlackOil
    printed: PrintedTables
    water: Water


def pvto(
    estimates: Iterable[BestEstimate], system: System, options: DeckOptions, *, vaporised_oil: bool, skipping: bool
) -> Iterator[str]:
    """Write PVTO, PVDG or PVTG, PVTW and DENSITY, with a PVT region for each fluid or realisation.

    With `skipping`, an oil that has no valid table is left out, and the header and a warning say so.
    """
    writers = {"PVTO": _live_oil, "PVTG": _wet_gas, "PVDG": _dry_gas, "PVTW": _water, "DENSITY": _densities}
    del writers["PVDG" if vaporised_oil else "PVTG"]
    with ExitStack() as files:
        described = files.enter_context(spooled(list[str]()))
        keywords = {keyword: files.enter_context(spooled([f"\n{keyword}"])) for keyword in writers}
        count, longest = 0, 0
        for estimate in estimates:
            try:
                regions, words = _regions(estimate, system, options, vaporised_oil=vaporised_oil)
            except ExportError as why:
                if not skipping:
                    raise
                warning = f"Fluid {estimate.cce.fluid_id} is left out, and has no region. {why}"
                warnings.warn(warning, stacklevel=2)
                described.append("\n".join(["--", *comment(f"WARNING: {warning}")]))
                continue
            described.append("\n".join(_described(regions, words, count + 1, system, options)))
            for region in regions:
                count, tables = count + 1, region.printed
                longest = max(longest, len(tables.records), len(tables.compressed[tables.own].pressure) + 1)
                for keyword, write in writers.items():
                    titles = " ".join(f"{title:>13}" for title in _COLUMNS[keyword])
                    keywords[keyword].append("\n".join([f"--{titles[2:]}   (region {count})", *write(region)]))
        if not count:
            raise ExportError("No oil has a valid black-oil table. Export one with --fluid to see why.")
        vapoil = ", and VAPOIL for the oil that the gas carries" if vaporised_oil else ""
        head = comment(
            "Written by pvtstore.",
            _UNITS[system],
            f"RUNSPEC needs OIL, GAS, WATER and DISGAS{vapoil}.",
            f"Its table dimensions need NTPVT = {count}, and NPPVT and NRPVT of at least {longest}.",
        )
        yield from (f"{lines}\n" for lines in chain(head, described, *keywords.values()))


def _regions(
    estimate: BestEstimate, system: System, options: DeckOptions, *, vaporised_oil: bool
) -> tuple[list[_Region], str]:
    """Make one oil's regions, and say what cases they are."""
    cases = Cases(estimate, options.rank_by)
    pressure = estimate.reservoir_pressure_psia or estimate.cce.psat_psia
    water = brine(pressure, estimate.cce.temperature_degF, options.salinity_ppm, options.water)

    def region(case: Case) -> _Region:
        oil = BlackOil(estimate, case.residuals, vaporised_oil, options.column)
        printed = PrintedTables.of(oil, system)
        _check(estimate.cce.fluid_id, printed)
        return _Region(case, oil, printed, water)

    if not options.realisations:
        case = cases.named(options.case) if options.case else cases.base
        return [region(case)], " ".join([case.words, *(_viscosity_words(cases) if options.case else ())])
    kept, refused = list[_Region](), list[ExportError]()
    for case in islice(cases.drawn(options.seed), 2 * options.realisations + _SPARE_DRAWS):
        try:
            kept.append(region(case))
        except ExportError as error:
            refused.append(error)
        if len(kept) == options.realisations:
            break
    else:
        raise refused[0]
    words = f"{len(kept)} equally likely realisations of seed {options.seed}, in rising order of {cases.ranked_by}."
    if refused:
        words += f" {len(refused)} more draw(s) gave no valid table, and were passed over."
    return sorted(kept, key=lambda region: cases.ranked_value(region.case.residuals)), words


def _viscosity_words(cases: Cases) -> Iterator[str]:
    """Say so if the viscosity is predicted, and the low and high cases leave out most of its range."""
    viscosity = next((one for one in reversed(cases.estimate.results) if one.quantity == "viscosity_cp"), None)
    if viscosity and viscosity.basis == "predicted" and abs(share := cases.viscosity_correlation) < _LITTLE_OF_A_RANGE:
        yield (
            f"The viscosity at {viscosity.at} is uncertain (90% band {viscosity.low:.3g} to {viscosity.high:.3g} cP), "
            f"but is much the same in the low, base and high cases, which span {100 * abs(share):.0f}% of its range. "
            "For cases that differ in it, use --rank-by mobility."
        )


def _check(fluid_id: str, tables: PrintedTables) -> None:
    """Refuse tables that break a simulator's rules as printed."""
    broken = [broken_rule(low, high) for low, high in pairwise(tables.records)]
    for record, rows in zip(tables.records, tables.compressed, strict=True):
        rising = (np.append(record.pressure, rows.pressure), -np.append(record.bo, rows.bo))
        thickens = (np.diff(np.append(record.oil_viscosity, rows.viscosity)) >= 0).all()
        if not (thickens and all((np.diff(column) > 0).all() for column in rising) and (rows.bo > 0).all()):
            broken.append("above a bubble point Bo must fall, and the viscosity rise")
    if rule := next(filter(None, broken), None):
        raise invalid_tables(fluid_id, rule)


def _described(regions: list[_Region], cases: str, first: int, system: System, options: DeckOptions) -> list[str]:
    """Write one oil's part of the header: where its numbers come from, and how they compare with the lab's."""
    estimate = regions[0].oil.estimate
    numbers = f"Regions {first} to {first + len(regions) - 1}." if options.realisations else f"Region {first}."
    salt = f"{options.salinity_ppm:,.0f} ppm of salt" if options.salinity_ppm else "taken as fresh; see --salinity"
    lines = comment(
        f"{numbers} {cases}",
        *about(estimate, system),
        f"Separator: {separator_words(estimate.bo.separator or (), system)}.",
        *_sources(estimate),
        f"Water: {salt}. It has {regions[0].water.source}.",
    )
    for caution in (sentence_in(words, system) for words in water_cautions(regions[0].water)):
        warnings.warn(caution, stacklevel=2)
        lines += comment(f"WARNING: {caution}")
    is_base = not options.realisations and options.case in (None, "base")
    if is_base and (misfit := density_misfit(regions[0].oil, regions[0].printed)) > _DENSITY_TOLERANCE:
        warning = (
            f"The deck of fluid {estimate.cce.fluid_id} misses a measured oil density by {100 * misfit:.1f}%. Its "
            "densities do not balance with its Bo, GOR and gravities; check them with pvtstore qc."
        )
        warnings.warn(warning, stacklevel=2)
        lines += comment(f"WARNING: {warning}")
    if is_base and (warning := past_limits(estimate.cce.fluid_id, against_lab(regions[0].oil, regions[0].printed))):
        warnings.warn(warning, stacklevel=2)
        lines += comment(f"WARNING: {warning}")
    for number, (case, oil, printed, _) in enumerate(regions, first):
        if options.realisations:
            lines += ["--", *comment(f"Region {number}. {case.words}")]
        lines += comment(*_limits(oil, system))
        lines += check_table(against_lab(oil, printed, only_at_psat=bool(options.realisations)))
    return ["--", *lines]


def _sources(estimate: BestEstimate) -> list[str]:
    reported, points = estimate.bo_curves.reported, len(estimate.study.viscosity_curves)
    below = "follow the lab's own table" if reported else "are those of each DL stage's oil at the surface"

    def measured(*names: str) -> bool:
        return any(getattr(stage, name) for stage in estimate.study.dl_curves for name in names)

    return [
        f"Below Psat, Bo and Rs {below}{'' if reported else ' (Whitson and Torp)'}.",
        f"Oil viscosity: {f'through {points} measured point(s)' if points else 'predicted'}.",
        f"Gas Z: {'measured' if measured('gas_z', 'bg_ft3_scf') else 'predicted'}. Gas viscosity: "
        f"{'measured' if measured('gas_viscosity_cp') else viscosity.GAS_CORRELATION}.",
    ]


def _limits(oil: BlackOil, system: System) -> Iterator[str]:
    def pressure(psia: float) -> str:
        return with_unit("_psia", psia, system)

    if oil.swollen_to_psia > oil.psat_psia:
        yield (
            f"From Psat, {pressure(oil.psat_psia)}, up to {pressure(oil.swollen_to_psia)}, the saturated records are "
            "the oil swollen with its own gas, as simulated and then corrected by what real swelling tests show."
        )
    if oil.swollen_to_psia < oil.records[-1].pressure:
        yield (
            f"The saturated records above {pressure(oil.swollen_to_psia)} only carry the table on. To inject gas at "
            "such pressures, use a compositional model."
        )
    if oil.column:
        yield "The saturated records allow the oil and gas of the gradient at the depths that were given."
    if left_out := oil.left_out_psia:
        yield f"Lab stages left out, since they break the table's order: {', '.join(map(pressure, left_out))}."


def _live_oil(region: _Region) -> Iterator[str]:
    for record, rows in zip(region.printed.records, region.printed.compressed, strict=True):
        yield row([record.rs, record.pressure, record.bo, record.oil_viscosity])
        *others, last = (" " * 14 + row(cells) for cells in zip(*rows, strict=True))
        yield from (*others, f"{last} /")
    yield "/"


def _dry_gas(region: _Region) -> Iterator[str]:
    yield from (row([record.pressure, record.bg, record.gas_viscosity]) for record in region.printed.records)
    yield "/"


def _wet_gas(region: _Region) -> Iterator[str]:
    """Write each pressure's saturated gas, and then the same gas with no oil in it."""
    for record in region.printed.records:
        saturated = row([record.pressure, record.rv, record.bg, record.gas_viscosity])
        if record.rv:
            yield from (saturated, " " * 14 + row([0, record.dry_bg, record.dry_gas_viscosity]) + " /")
        else:
            yield f"{saturated} /"
    yield "/"


def _water(region: _Region) -> Iterator[str]:
    water, system = region.water, region.printed.system
    pressure = converted("_psia", water.pressure_psia, system)
    compressibility = converted("_per_psi", water.compressibility_per_psi, system)
    viscosibility = converted("_per_psi", water.viscosibility_per_psi, system)
    yield row([pressure, water.bw, compressibility, water.viscosity_cp, viscosibility]) + " /"


def _densities(region: _Region) -> Iterator[str]:
    tables = region.printed
    yield (
        row([tables.oil_density, tables.units.density * region.water.surface_density_g_cm3, tables.gas_density]) + " /"
    )
