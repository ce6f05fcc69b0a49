"""What `predict`, `bo`, `summary` and `export` are asked: which fluids, what else is known of them, and any what-if."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, get_args

import click

from pvtstore.cli import options
from pvtstore.cli.console import DEFAULT_DB, DEMO_DB, note, to_read, typed
from pvtstore.cli.reading_options import reading_files
from pvtstore.cli.sections import section
from pvtstore.fluid_types import TypeName
from pvtstore.methods import GorBasis

if TYPE_CHECKING:
    from pvtstore.archive import Archive
    from pvtstore.lab import Fluid
    from pvtstore.model.given import Given
    from pvtstore.sharing import Fluids
    from pvtstore.units import System

T = TypeVar("T")
Pairs = tuple[tuple[tuple[float, float], ...], ...]
"""The value of a repeatable option, each use of which has one or more pairs of numbers."""

_MOST_REASONS = 10
UNNAMED = "unnamed"
"""The id of a fluid that is described by options alone."""

question = options.together(
    options.units,
    options.reads,
    section(
        "Which fluids",
        options.fluids,
        options.every_fluid,
        click.option(
            "--input",
            "inputs_",
            type=options.FILE,
            multiple=True,
            help="A lab file to use without storing it; may be repeated.",
        ),
    ),
    section(
        "Measurements of one fluid, which need no file",
        click.option(
            "--temperature",
            type=float,
            help="The reservoir temperature. If the fluid already has a different one, this is a what-if.",
        ),
        click.option("--reservoir-pressure", type=float, help="The reservoir's pressure. [default: the fluid's own]"),
        click.option("--gor", type=float, help="A measured gas-oil ratio. With --separator, it is that train's total."),
        click.option(
            "--cgr",
            type=float,
            help="A measured condensate-gas ratio, in place of --gor: stb/MMscf, or Sm3 per million Sm3.",
        ),
        click.option(
            "--gor-basis",
            type=click.Choice(get_args(GorBasis)),
            help="The GOR and gravities are a single flash's; or only the first stage's gas was metered.",
        ),
        click.option("--api", type=float, help="A measured stock-tank oil gravity."),
        click.option("--gas-gravity", type=float, help="A measured gas gravity (air = 1)."),
        click.option("--co2", type=float, help="The mol% of CO2 in the produced gas, if there is no composition."),
        click.option("--h2s", type=float, help="The mol% of H2S in it."),
        click.option("--n2", type=float, help="The mol% of N2 in it."),
        click.option("--well", help="The well's name, for the auditor's page."),
        click.option("--field", help="The fluid's field."),
        click.option("--psat", type=float, help="A measured bubble point or dew point."),
        click.option("--saturated", is_flag=True, help="Psat is the reservoir pressure, as under a gas cap."),
        click.option(
            "--type",
            "fluid_type",
            type=click.Choice(get_args(TypeName)),
            help="What the fluid is, if it could be an oil or a gas.",
        ),
        click.option("--density", type=float, help="A measured density at Psat."),
        click.option(
            "--point",
            "points",
            type=options.Numbers("P:VR", pairs=True),
            multiple=True,
            help="A measured relative volume; may be repeated.",
        ),
        click.option(
            "--viscosity",
            "viscosities",
            type=options.Numbers("P:CP", pairs=True),
            multiple=True,
            help="A measured viscosity; may be repeated.",
        ),
    ),
    section(
        "What-ifs",
        click.option(
            "--separator",
            type=options.Numbers("P:T,...", pairs=True),
            multiple=True,
            help="The stages before the stock tank: those of --gor, or else a what-if. [default: the fluid's own]",
        ),
        click.option(
            "--recombine-gor", type=float, help="What if the fluid had this GOR, with more or less of its own gas?"
        ),
        click.option(
            "--recombine-psat", type=float, help="What if the oil had this Psat, with more or less of its own gas?"
        ),
        click.option("--remove-mud", is_flag=True, help="What if its oil-based mud were removed, by skimming?"),
        click.option(
            "--filtrate", metavar="ID|FILE", help="Remove the mud by subtracting this filtrate's composition."
        ),
        click.option(
            "--inject",
            metavar="NAME|ID|FILE",
            help="What if this gas were mixed in: a pure one, a stored one, or a file's?",
        ),
        click.option("--inject-mol-pct", type=float, help="That gas's share of the mixture."),
    ),
    section("Reading the files of --input", reading_files),
)


@dataclass(frozen=True, kw_only=True)
class Question:
    """The values of the options in `question`."""

    fluid_ids: tuple[str, ...]
    everything: bool
    inputs_: tuple[Path, ...]
    temperature: float | None
    reservoir_pressure: float | None
    gor: float | None
    cgr: float | None
    co2: float | None
    h2s: float | None
    n2: float | None
    gor_basis: GorBasis | None
    fluid_type: TypeName | None
    saturated: bool
    api: float | None
    gas_gravity: float | None
    field: str | None
    well: str | None
    psat: float | None
    density: float | None
    points: Pairs
    viscosities: Pairs
    separator: Pairs
    recombine_gor: float | None
    recombine_psat: float | None
    remove_mud: bool
    filtrate: str | None
    inject: str | None
    inject_mol_pct: float | None
    units: System
    db: Path | None
    as_of: int | None
    reading: dict[str, Any]
    """How lab files are to be read."""

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Gather a command's options, and refuse any that do not go together."""
        own = {name: value for name, value in values.items() if name in cls.__annotations__}
        asked = cls(**own, reading={name: value for name, value in values.items() if name not in own})
        named = bool(asked.fluid_ids or asked.inputs_)
        if asked.everything == named and (named or not asked.has_measurements):
            raise click.UsageError(
                "Choose the fluids with --fluid ID, --input FILE or --all; or describe one with --temperature, "
                "--gor or --cgr, and --api."
            )
        if asked.has_measurements and (asked.everything or len(asked.fluid_ids) > 1):
            raise click.UsageError("A measurement such as --psat, --density or --point is about one fluid.")
        if not (named or asked.everything) and asked.temperature is None:
            raise click.UsageError("Give the reservoir's temperature too, with --temperature.")
        return asked

    @property
    def has_measurements(self) -> bool:
        """Whether any option gives a measurement."""
        single = (self.gor, self.cgr, self.api, self.gas_gravity, self.psat, self.density, self.co2, self.h2s, self.n2)
        said = (self.field, self.well, self.points, self.viscosities, self.gor_basis, self.fluid_type, self.saturated)
        return any(value is not None for value in single) or any(said)

    def path(self) -> Path | str:
        """Choose the archive to read. A fluid that is not stored needs none."""
        needs_archive = self.everything or (self.fluid_ids and not self.inputs_)
        if not (needs_archive or self.db or DEFAULT_DB.exists() or DEMO_DB.exists()):
            note("There is no archive here, so no neighbours are used.")
            return ":memory:"
        return to_read(self.db)

    def fluids(self, archive: Archive) -> Fluids:
        """Return the stored ids, the fluids of the input files, or the one that the options describe."""
        from pvtstore.lab import Fluid

        if not self.inputs_:
            return None if self.everything else self.fluid_ids or [Fluid(UNNAMED)]
        by_id = self._read(archive, self.inputs_, next(iter(self.fluid_ids), self.inputs_[0].stem))
        if self.fluid_ids and not by_id.keys() & set(self.fluid_ids):
            raise click.UsageError(
                f"--input has no fluid {', '.join(self.fluid_ids)}; it has {', '.join(list(by_id)[:20])}. "
                "Name one of those with --fluid, or leave one of the two options out."
            )
        chosen = [by_id.get(fluid_id, fluid_id) for fluid_id in self.fluid_ids or by_id]
        if self.has_measurements and len(chosen) > 1:
            raise click.UsageError(f"--input has {len(chosen)} fluids. Say with --fluid which one was measured.")
        return chosen

    def conditions(self, archive: Archive) -> dict[str, Any]:
        """Return the keywords that `Archive` takes for the measurements and what-ifs, in field units."""
        return {
            "temperature_degF": typed("_degF", self.temperature, self.units),
            "reservoir_pressure_psia": typed("_psia", self.reservoir_pressure, self.units),
            "given": self._given(),
            "separator": self._canonical(self.separator, "_psia", "_degF") or None,
            "recombine_gor_scf_stb": typed("_scf_stb", self.recombine_gor, self.units),
            "recombine_psat_psia": typed("_psia", self.recombine_psat, self.units),
            "remove_mud": self.remove_mud,
            "filtrate": self._fluid_in(archive, self.filtrate, "filtrate"),
            "inject": self._fluid_in(archive, self.inject, "inject"),
            "inject_mol_pct": self.inject_mol_pct,
        }

    def _given(self) -> Given:
        from pvtstore.model.given import Given

        return Given(
            psat_psia=typed("_psia", self.psat, self.units),
            rho_sat_g_cm3=typed("_g_cm3", self.density, self.units),
            points=self._canonical(self.points, "_psia", "relative_volume"),
            viscosities=self._canonical(self.viscosities, "_psia", "_cp"),
            gor_scf_stb=typed("_scf_stb", self.gor, self.units),
            cgr_stb_mmscf=typed("_stb_mmscf", self.cgr, self.units),
            co2_mol_pct=self.co2,
            h2s_mol_pct=self.h2s,
            n2_mol_pct=self.n2,
            api=self.api,
            gas_gravity=self.gas_gravity,
            field=self.field,
            well=self.well,
            gor_basis=self.gor_basis,
            fluid_type=self.fluid_type,
            saturated=self.saturated,
        )

    def _canonical(self, groups: Pairs, first: str, second: str) -> tuple[tuple[float, float], ...]:
        from pvtstore.units import canonical

        return tuple(
            (canonical(first, a, self.units), canonical(second, b, self.units)) for group in groups for a, b in group
        )

    def _fluid_in(self, archive: Archive, value: str | None, option: str) -> str | Fluid | None:
        """Read the one fluid of an option's file. Any other value is a name, and is passed on."""
        if not (value and Path(value).is_file()):
            return value
        found = self._read(archive, [Path(value)], Path(value).stem)
        if len(found) > 1:
            raise click.UsageError(f"{value} has {len(found)} fluids, and --{option} takes one.")
        return next(iter(found.values()))

    def _read(self, archive: Archive, paths: Sequence[Path], default_id: str) -> dict[str, Fluid]:
        from pvtstore.intake.options import ReadOptions

        found = archive.read(paths, ReadOptions(**self.reading), default_id=default_id)
        for words in found.notes:
            note(words)
        return {fluid.fluid_id: fluid for fluid in found.fluids}

    def noting_skipped(self, archive: Archive, answers: Iterable[T]) -> Iterator[T]:
        """Pass the answers on, and then say why any fluid has none."""
        from pvtstore.errors import UnansweredWarning
        from pvtstore.messages import sentence_in

        warnings.simplefilter("ignore", UnansweredWarning)
        yield from answers
        for why in list(archive.unanswered.values())[:_MOST_REASONS]:
            note(sentence_in(why, self.units))
        if skipped := list(archive.unanswered):
            note(f"{len(skipped)} fluid(s) cannot be predicted, and are left out: {', '.join(skipped[:20])}.")
