"""Random lab data, written out in random layouts, for the tests that read it back."""

import csv
from dataclasses import dataclass, field

import click
import openpyxl

from pvtstore import ReadOptions
from pvtstore.cli.reading_options import reading_files
from pvtstore.lab import CcePoint, Component, DlPoint, Fluid, Sample, Saturation, SeparatorTest, ViscosityPoint

PRESSURES = {"psia": (1, 0), "psig": (1, 14.696), "bara": (14.503773773, 0), "kPa": (0.14503773773, 0)}
TEMPERATURES = {"F": (1, 0), "°F": (1, 0), "°C": (1.8, 32), "deg C": (1.8, 32), "degrees Celsius": (1.8, 32)}
NAMES = {"N2": "Nitrogen", "CO2": "CO₂", "C1": "Methane", "C2": "Ethane", "nC4": "n-Butane", "C7+": "Heptanes plus"}
TITLES = {
    CcePoint: (
        "CCE",
        "Constant composition expansion",
        "Pressure-volume relations",
        "Table 4. Constant Mass Expansion",
    ),
    DlPoint: ("DL", "Differential liberation", "DIFFERENTIAL VAPORIZATION"),
    ViscosityPoint: ("Viscosity data", "Viscosity of reservoir fluid"),
}
COLUMNS = {
    CcePoint: {"relative_volume": ("Relative volume", "Vr", "Relative Volume (1)", "V/Vsat")},
    DlPoint: {"bod": ("Bod", "Relative Oil Volume Bod"), "rsd_scf_stb": ("Rsd (scf/stb)", "Solution GOR, scf/bbl")},
    ViscosityPoint: {"viscosity_cp": ("Viscosity (cP)", "Oil Viscosity (mPa.s)")},
}


def random_fluid(random, fluid_id):
    """Make a fluid with a composition, tests at up to three temperatures, and separator tests."""
    reservoir = float(random.randint(180, 260))
    amounts = [round(random.uniform(1, 12), 2) for _ in range(5)]
    records = [Sample(temperature_degF=reservoir, api=round(random.uniform(20, 45), 1))]
    records += [Component(component=name, mol_pct=amount) for name, amount in zip(NAMES, amounts, strict=False)]
    records.append(Component(component="C7+", mol_pct=round(100 - sum(amounts), 2), mw=float(random.randint(180, 300))))
    for temperature in [reservoir, reservoir - 40, reservoir - 75][: random.randint(1, 3)]:
        psat = float(random.randint(1500, 3500))
        pressures = [psat + 1500, psat + 700, psat, psat - 400, psat - 900]
        records.append(Saturation(temperature_degF=temperature, psat_psia=psat))
        for p in pressures:
            volume = round(1 - 1e-5 * (p - psat) if p >= psat else 1 + 0.4 * (psat / p - 1), 4)
            records.append(CcePoint(temperature_degF=temperature, pressure_psia=p, relative_volume=volume))
        if random.random() < 0.5:
            records += [
                DlPoint(
                    temperature_degF=temperature, pressure_psia=p, bod=round(1.05 + p / 9000, 3), rsd_scf_stb=p // 4
                )
                for p in pressures[2:]
            ]
        if random.random() < 0.4:
            records += [
                ViscosityPoint(
                    temperature_degF=temperature, pressure_psia=p, viscosity_cp=round(random.uniform(1, 3), 2)
                )
                for p in pressures
            ]
    for pressure in random.sample([65.0, 115.0, 315.0], random.randint(0, 3)):
        results = {"bo_sat": round(random.uniform(1.2, 1.6), 3), "gor_scf_stb": float(random.randint(300, 900))}
        records.append(
            SeparatorTest(separator_pressure_psia=pressure, separator_temperature_degF=90.0, api=35.0, **results)
        )
    return Fluid(fluid_id, tuple(records))


def contents(fluids):
    """List every value with its fluid, table and temperature, rounded past the noise of a change of units."""
    found = []
    for fluid in fluids:
        for record in fluid.records:
            values = {"temperature_degF": fluid.sample.temperature_degF} | record.values()
            if values.get("dew_point") is False:  # which follows from the label that was drawn
                del values["dew_point"]
            rounded = {name: float(f"{v:.6g}") if isinstance(v, float) else v for name, v in values.items()}
            found.append((fluid.fluid_id, record.table, sorted(rounded.items())))
    return sorted(found, key=repr)


def digest(fluids):
    """Write each fluid's tables in brief: the temperature if it is not the reservoir's, one row, and the size."""
    words = []
    for fluid in fluids:
        words.append(fluid.fluid_id)
        tables = {}
        for row in fluid.records:
            values = row.values()
            at = "" if row.table == "samples" else values.pop("temperature_degF", None) or ""
            at = at and at != fluid.sample.temperature_degF and f"@{at:g}"
            values.pop("measured_in", None)
            written = " ".join(f"{value:.5g}" if isinstance(value, float) else str(value) for value in values.values())
            tables.setdefault(f"{row.file_stem}{at or ''}", []).append(written)
        for name, rows in tables.items():
            shown = " | ".join(rows) if name.startswith("separator") else rows[-1 if name == "composition" else 0]
            words.append(f"{name}[{shown}]" + (f"x{len(rows)}" if len(rows) > 1 and "|" not in shown else ""))
    return " ".join(words).replace("fluids[200] ", "")


@click.command()
@click.option("--fluid", "fluid_id")
@reading_files
def _parsed(**options):
    return ReadOptions(**options)


def pasted(words):
    """Parse options as the command does."""
    return _parsed.main(list(words), standalone_mode=False)


@dataclass
class Piece:
    """Rows of cells, and the ranges among them that are merged."""

    rows: list = field(default_factory=list)
    merges: list = field(default_factory=list)

    def put(self, other, row, column=0):
        self.rows += [[] for _ in range(row + len(other.rows) - len(self.rows))]
        for i, cells in enumerate(other.rows, row):
            self.rows[i] = self.rows[i] + [""] * (column - len(self.rows[i])) + cells
        self.merges += [(top + row, bottom + row, c + column) for top, bottom, c in other.merges]


def stacked(pieces, gap):
    whole = Piece()
    for piece in pieces:
        whole.put(piece, len(whole.rows) + gap if whole.rows else 0)
    return whole


def side_by_side(pieces):
    whole = Piece()
    for piece in pieces:
        whole.put(piece, 0, max(map(len, whole.rows)) + 1 if whole.rows else 0)
    return whole


class Writer:
    """Writes fluids in one lab's habits, which are drawn at random.

    `edit` is given each result's name and its piece, and returns the piece to write. A name is that of a record's
    table, with its temperature and field if it has them.
    """

    def __init__(self, random, edit=lambda name, piece: piece):
        self.edit = edit
        self.random, pick = random, random.choice
        self.suffix = pick([".csv", ".csv", ".tsv", ".xlsx"])
        self.pressure_unit, self.temperature_unit = pick(list(PRESSURES)), pick(list(TEMPERATURES))
        self.gap = pick([0, 1, 1, 1, 2])
        self.fact_style = pick(["three cells", "unit in label", "two cells", "one cell"])
        self.temperature_in = pick(["title", "title", "joined title", "fact above", "fact below", "column"])
        self.psat_in = pick(["above", "below", "mark", "label", "side"])
        self.plus_below, self.units_below, self.footnotes, self.by_stage = (random.random() < 0.4 for _ in range(4))
        self.tests_beside, self.samples = random.random() < 0.3, pick(["stacked", "stacked", "beside", "sheets"])

    def pressure(self, psia):
        scale, offset = PRESSURES[self.pressure_unit]
        return float(f"{(psia - offset) / scale:.10g}")

    def temperature(self, degF):
        scale, offset = TEMPERATURES[self.temperature_unit]
        return float(f"{(degF - offset) / scale:.10g}")

    def fact(self, label, value, unit=""):
        return {
            "three cells": [label, value, unit] if unit else [label, value],
            "unit in label": [f"{label} ({unit})" if unit else label, value],
            "two cells": [f"{label}:", f"{value} {unit}".strip()],
            "one cell": [f"{label}: {value} {unit}".strip()],
        }[self.fact_style]

    def result(self, name, *fact):
        return self.edit(name, Piece([self.fact(*fact)])).rows

    def header(self, labels, units):
        if self.units_below and any(units):
            return [labels, units]
        return [[f"{label} ({unit})" if unit else label for label, unit in zip(labels, units, strict=True)]]

    def description(self, fluid):
        facts = [
            self.fact("Reservoir temperature", self.temperature(fluid.sample.temperature_degF), self.temperature_unit),
            *self.result(("samples", fluid.sample.temperature_degF, "api"), "API gravity", fluid.sample.api),
        ]
        if self.psat_in == "label":
            for point in fluid.all(Saturation):
                label = f"Saturation pressure at {self.temperature(point.temperature_degF)} {self.temperature_unit}"
                name = ("saturation_points", point.temperature_degF, "psat_psia")
                facts += self.result(name, label, self.pressure(point.psat_psia), self.pressure_unit)
        if self.footnotes:
            facts += [["Sampling conditions"], self.fact("Temperature", 90.0, "F")]
        name = self.random.choice([self.fact("Sample", fluid.fluid_id), [f"Sample {fluid.fluid_id}"]])
        return Piece([name, *facts])

    def composition(self, fluid):
        rows = [
            [self.random.choice([c.component, NAMES[c.component]]), c.mol_pct, c.mw or ""] for c in fluid.all(Component)
        ]
        if self.plus_below:
            return Piece(
                [
                    ["Component", "Mole %"],
                    *(row[:2] for row in rows),
                    ["Total", 100.0],
                    self.fact("C7+ MW", rows[-1][2]),
                ]
            )
        return Piece([["Component", "Mole %", "Molar mass"], *rows])

    def test(self, study, kind):
        pick, points, psat = self.random.choice, study.all(kind), study.saturation.psat_psia
        degrees, title = self.temperature(study.temperature_degF), pick(TITLES[kind])
        labels = [pick(["Pressure", "P", "Pres"]), *(pick(names) for names in COLUMNS[kind].values())]
        units = [self.pressure_unit, *("" for _ in COLUMNS[kind])]
        rows = [[self.pressure(p.pressure_psia), *(getattr(p, name) for name in COLUMNS[kind])] for p in points]
        above, below, is_cce = [], [], kind is CcePoint
        if self.psat_in == "mark" and is_cce:
            rows[2][0] = f"{rows[2][0]} {pick(['Pb', 'Psat', 'PBP'])}"
        if self.footnotes:
            rows[0][-1] = f"{rows[0][-1]}{pick(['*', ' (2)'])}"
        if self.temperature_in == "title":
            title += f" {pick(['at', '@', '-'])} {degrees} {self.temperature_unit}"
        elif self.temperature_in == "joined title":
            title += f"{pick('-_')}{degrees}{self.temperature_unit}"
        elif self.temperature_in == "column":
            labels, units = ["Test temperature", *labels], [self.temperature_unit, *units]
            rows = [[degrees if i == 0 or self.suffix != ".xlsx" else "", *row] for i, row in enumerate(rows)]
        else:
            stated = self.fact(pick(["Temperature", "Test temperature"]), degrees, self.temperature_unit)
            (above if self.temperature_in == "fact above" else below).append(stated)
        stated = pick(["Saturation pressure", "Psat", "Bubble point"]), self.pressure(psat), self.pressure_unit
        if is_cce and self.psat_in in ("above", "below"):
            name = ("saturation_points", study.temperature_degF, "psat_psia")
            (above if self.psat_in == "above" else below).extend(self.result(name, *stated))
        elif is_cce and self.psat_in == "side":
            rows[1] += ["", *self.fact(*stated)]
        top = [[title], *above, *self.header(labels, units)]
        notes = [["* Repeated after 24 hours."], ["(2) See page 7."]] if self.footnotes else []
        merges = [(len(top), len(top) + len(rows) - 1, 0)] if self.temperature_in == "column" else []
        return self.edit((kind.table, study.temperature_degF), Piece([*top, *rows, *below, *notes], merges))

    def separators(self, tests):
        units, degrees = [self.pressure_unit, self.temperature_unit, "scf/stb", "", ""], self.temperature
        rows = []
        for test in tests:
            stage = [self.pressure(test.separator_pressure_psia), degrees(90.0)]
            if self.by_stage:
                gas = f"{test.gor_scf_stb - 40}*" if self.footnotes else test.gor_scf_stb - 40
                rows += [[*stage, gas, "", ""], [self.pressure(14.696), degrees(60.0), 40.0, test.bo_sat, test.api]]
            else:
                rows.append([*stage, test.gor_scf_stb, test.bo_sat, test.api])
        labels = ["Separator pressure", "Separator temperature", "GOR", "Bo", "API"]
        return Piece([["Separator tests"], *self.header(labels, units), *rows])

    def sample(self, fluid):
        tests = [self.test(study, kind) for kind in TITLES for study in fluid.studies() if study.all(kind)]
        pieces = [
            self.description(fluid),
            self.edit(("components",), self.composition(fluid)),
            *([side_by_side(tests)] if self.tests_beside else tests),
        ]
        if separators := fluid.all(SeparatorTest):
            pieces.append(self.edit(("separator_tests",), self.separators(separators)))
        return stacked(pieces, self.gap)

    def write(self, fluids, stem):
        """Write a file, and return its path."""
        pieces, path = [self.sample(fluid) for fluid in fluids], stem.with_suffix(self.suffix)
        if self.samples == "beside":
            pieces = [side_by_side(pieces)]
        elif self.samples == "stacked" or self.suffix != ".xlsx":
            pieces = [stacked(pieces, self.gap)]
        if self.suffix != ".xlsx":
            with path.open("w", newline="", encoding=self.random.choice(["utf-8", "utf-8-sig", "utf-16"])) as file:
                csv.writer(file, delimiter="\t" if self.suffix == ".tsv" else self.random.choice(",;")).writerows(
                    pieces[0].rows
                )
            return path
        book = openpyxl.Workbook()
        for i, piece in enumerate(pieces):
            sheet = book.create_sheet() if i else book.active
            for row in piece.rows:
                sheet.append([None if cell == "" else cell for cell in row])
            for top, bottom, column in piece.merges:
                sheet.merge_cells(start_row=top + 1, end_row=bottom + 1, start_column=column + 1, end_column=column + 1)
        book.save(path)
        return path
