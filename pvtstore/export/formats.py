"""The export formats, and which module writes each."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, Literal, get_args

from pvtstore.errors import ExportError
from pvtstore.export.deck_options import DeckOptions
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.units import System

ExportFormat = Literal["pvto", "equil", "e300", "well-tables", "xlsx", "csv", "json"]

MOST_IN_A_WORKBOOK = 6000  # fluids; their neighbours then about fill a worksheet

_ONLY_FOR = {
    tuple(DeckOptions.__annotations__): ("Cases, realisations, water and vaporised oil are", ("pvto",)),
    ("components", "weights", "leave_out"): ("A number of components, weights and leaving out are", ("e300",)),
    ("depths_ft", "depth_ft", "corrected"): ("Depths are", ("pvto", "equil", "e300")),
    ("temperatures_degF",): ("Several temperatures are", ("well-tables",)),
}


def check_count(file_format: ExportFormat, fluids: int) -> None:
    """Refuse more fluids than the format holds, before any is predicted."""
    if file_format == "xlsx" and fluids > MOST_IN_A_WORKBOOK:
        raise ExportError(
            f"A workbook holds at most {MOST_IN_A_WORKBOOK:,} oils and gases, and there are {fluids:,}. Choose some "
            "with --fluid, or use csv."
        )


def check_options(file_format: ExportFormat, options: Mapping[str, Any]) -> None:
    """Refuse an unknown format, and an option that is for other formats."""
    if file_format not in get_args(ExportFormat):
        raise ExportError(f"There is no format {file_format!r}. Choose from {', '.join(get_args(ExportFormat))}.")
    usual = vars(DeckOptions())
    for names, (what, formats) in _ONLY_FOR.items():
        if file_format not in formats and any(options.get(name) not in (None, usual.get(name)) for name in names):
            raise ExportError(f"{what} for the format {', '.join(formats)}.")


def render(
    estimates: Callable[[], Iterator[BestEstimate]],
    file_format: ExportFormat,
    system: System,
    deck: DeckOptions,
    *,
    is_every_oil: bool = False,
) -> Iterator[str | bytes]:
    """Write each of some fluids in one format, piece by piece. Only a workbook is bytes.

    `estimates` yields the fluids afresh at each call, so that they need not all be held at once.
    """
    others = estimates()
    if not (first := list(islice(others, 2))):
        raise ExportError("There is no fluid to export.")
    is_alone, fluids = len(first) == 1, chain(first, others)
    if deck.realisations and not is_alone:
        raise ExportError("Realisations are of one fluid. Export them one at a time, with --fluid.")
    if file_format == "pvto":
        return _black_oil(fluids, estimates, system, deck, skipping=is_every_oil and not is_alone)
    if file_format == "xlsx":
        from pvtstore.export.workbook import report_workbook

        return report_workbook(fluids, system)
    from pvtstore.export.tables import as_csv, as_json

    return {"csv": as_csv, "json": as_json}[file_format](fluids, system)


def _black_oil(
    fluids: Iterable[BestEstimate],
    afresh: Callable[[], Iterator[BestEstimate]],
    system: System,
    options: DeckOptions,
    *,
    skipping: bool,
) -> Iterator[str]:
    """A deck has one gas keyword for all its regions. It starts with PVDG, and starts again if a fluid needs PVTG."""
    from pvtstore.export.decks import FluidPart, deck, fluid_part, has_vaporised_oil

    def parts(estimates: Iterable[BestEstimate], vaporised_oil: bool | None) -> Iterator[FluidPart]:
        for place, estimate in enumerate(estimates):
            if vaporised_oil is None and has_vaporised_oil(estimate):
                if place:
                    raise _NeedsPvtg
                vaporised_oil = True
            yield fluid_part(estimate, system, options, vaporised_oil=bool(vaporised_oil), skipping=skipping)

    try:
        yield from deck(parts(fluids, options.vaporised_oil), system)
    except _NeedsPvtg:
        yield from deck(parts(afresh(), vaporised_oil=True), system)


class _NeedsPvtg(Exception):
    """A fluid has vaporised oil, and those before it were written without."""
