"""PDF reports, through a workbook, to the rows that they were made from."""

import hashlib
import runpy
from dataclasses import replace

import openpyxl
import pytest
from helpers import ROOT
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from pvtstore import ReadOptions, read_files
from pvtstore.errors import InputError
from pvtstore.extract import pages
from pvtstore.lab import CcePoint, Component, DlPoint, SeparatorTest, ViscosityPoint

REPORTS = runpy.run_path(ROOT / "docs" / "example_reports.py")
BARA = ReadOptions(pressure_unit="bara")


def numbers(fluid, kind, *names):
    rows = fluid.all(kind) if kind is Component else fluid.studies()[0].all(kind)
    return [getattr(row, name) or 0 for row in rows for name in names]


def assert_same(found, oil, *kinds, rel=1e-5):
    names = {
        Component: ("mol_pct", "mw", "sg"),
        CcePoint: ("pressure_psia", "relative_volume"),
        DlPoint: ("pressure_psia", "bod", "rsd_scf_stb", "oil_density_g_cm3"),
        SeparatorTest: ("separator_pressure_psia", "separator_temperature_degF", "bo_sat", "gor_scf_stb", "api"),
        ViscosityPoint: ("pressure_psia", "viscosity_cp"),
    }
    assert numbers(found, Component, "component") == numbers(oil, Component, "component")
    for kind in kinds:
        assert numbers(oil, kind, *names[kind])
        assert numbers(found, kind, *names[kind]) == pytest.approx(
            numbers(oil, kind, *names[kind]), rel=rel, abs=1e-3
        ), kind
    assert found.temperatures == pytest.approx(oil.temperatures, abs=0.01)
    assert found.studies()[0].saturation.psat_psia == pytest.approx(oil.studies()[0].saturation.psat_psia, rel=rel)


@pytest.fixture
def extracted(empty, tmp_path):
    def extracted(pdf, options=None):
        found = empty.extract(pdf, tmp_path / "book.xlsx", options, force=True)
        return found, read_files([tmp_path / "book.xlsx"]).fluids

    return extracted


def test_a_typewritten_report(extracted, oils, tmp_path):
    _, (fluid,) = extracted(REPORTS["typewritten"](oils[0]).save(tmp_path / "a.pdf"))
    assert (fluid.fluid_id, fluid.sample.field) == (oils[0].fluid_id, oils[0].sample.field)
    assert_same(fluid, oils[0], Component, CcePoint, DlPoint, SeparatorTest)


def test_a_ruled_report_with_a_table_over_two_pages_and_a_correction_for_mud(extracted, oils, tmp_path):
    pdf = REPORTS["ruled"](oils[1]).save(tmp_path / "b.pdf")
    found, (fluid,) = extracted(pdf)
    assert_same(fluid, oils[1], Component, CcePoint)
    assert [(one.page, "corrected for mud" in one.why) for one in found.set_aside] == [(2, True)]
    assert "1 set aside" in repr(found)
    digest = hashlib.sha256(pdf.read_bytes()).hexdigest()
    assert {point.source for point in fluid.all(CcePoint)} == {
        f"b.pdf, page {page}, SHA-256 {digest}" for page in (2, 3)
    }
    assert "Methane" in [
        cell.value for cell in openpyxl.load_workbook(tmp_path / "book.xlsx")["Not imported - page 2"]["A"]
    ]


def test_a_metric_report_of_two_samples(extracted, oils, tmp_path):
    both = [replace(oil, fluid_id=name) for oil, name in zip(oils[:2], ("M-1", "M-2"), strict=True)]
    pdf = REPORTS["metric"](*both).save(tmp_path / "c.pdf")
    with pytest.raises(InputError, match=r"absolute or gauge.*--pressure-unit"):
        extracted(pdf)
    _, fluids = extracted(pdf, BARA)
    for fluid, oil in zip(fluids, both, strict=True):
        assert (fluid.fluid_id, fluid.sample.gor_scf_stb) == (
            oil.fluid_id,
            pytest.approx(oil.sample.gor_scf_stb, abs=0.01),
        )
        assert_same(fluid, oil, Component, CcePoint, ViscosityPoint)
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx")["CCE"]
    assert (sheet["B2"].value, sheet["C2"].value) == ("degC", "bara")


def test_the_command_lists_pages_without_a_table_and_the_flags(run, oils, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    step = oils[0].all(CcePoint)[2]
    misread = tuple(replace(row, relative_volume=0.9) if row is step else row for row in oils[0].records)
    report = REPORTS["typewritten"](replace(oils[0], records=misread))
    report.title("WATER")
    report.table(
        [["Ion", "mg/l", "meq/l"]],
        [["Sodium", "9100", "396"], ["Calcium", "420", "21"], ["Chloride", "14800", "417"]],
        first=90,
    )
    report.save(tmp_path / "a.pdf")
    shown = run("extract", "a.pdf", "--output", "a.xlsx", "--fluid", "Mine")
    assert all(words in shown for words in ("Mine", "gave no table: 6.", "QC flags", f"{step.pressure_psia:g}"))
    assert "exists" in run("extract", "a.pdf", "--output", "a.xlsx", fails=True)
    assert "pvtstore extract" in run("import", "a.pdf", fails=True)
    assert not (tmp_path / "pvtstore.db").exists()


def test_a_section_that_is_set_aside_still_names_the_sample_of_the_next(extracted, oils, tmp_path):
    report = REPORTS["ruled"](oils[0])
    report.title("Composition of separator gas, sample B-7")
    report.table([["Component", "Mole %"]], [["Methane", "90.0"], ["Ethane", "10.0"]], first=90)
    report.title("Viscosity data at 150 F")
    report.table([["Pressure (psia)", "Viscosity (cP)"]], [["3000", "1.10"], ["2000", "1.00"]], width=100)
    _, fluids = extracted(report.save(tmp_path / "a.pdf"))
    assert {fluid.fluid_id: len(fluid.all(ViscosityPoint)) for fluid in fluids} == {oils[0].fluid_id: 0, "B-7": 2}


def test_what_cannot_be_read_is_refused(extracted, oils, tmp_path, monkeypatch):
    scan = Canvas(str(tmp_path / "scan.pdf"))
    scan.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 595, 842)
    scan.save()
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    REPORTS["ruled"](oils[0]).save(tmp_path / "locked.pdf", encrypt="secret")
    REPORTS["ruled"](oils[0]).save(tmp_path / "long.pdf")
    monkeypatch.setattr(pages, "MOST_PAGES", 2)
    for name, words in {"scan": "scanned", "broken": "damaged", "locked": "encrypted", "long": "limit is 2"}.items():
        with pytest.raises(InputError, match=words):
            extracted(tmp_path / f"{name}.pdf")
    assert not (tmp_path / "book.xlsx").exists()


def test_the_volve_report(extracted, shared):
    found, (fluid,) = extracted(shared / "lab-files" / "volve_6103-MA_report_pages.pdf", BARA)
    real = next(oil for oil in read_files([shared / "real"]).fluids if oil.fluid_id == "volve_f4_6103ma")
    # The report's standard conditions are 15 C, which moves its GOR by 0.15% from the transcription's.
    assert_same(fluid, real, Component, CcePoint, ViscosityPoint, SeparatorTest, rel=2e-3)
    assert {name: getattr(fluid.sample, name) for name in real.sample.values()} == pytest.approx(
        real.sample.values(), rel=3e-3
    )
    assert (fluid.fluid_id, fluid.studies()[0].saturation.rho_sat_g_cm3) == ("6103-MA", 0.7205)
    assert [one.page for one in found.set_aside] == [2, 4, 5, 7, 8, 9, 10, 16, 17, 18]
    assert found.pages_without_tables == [14]
    assert "stock_tank_bo" in {flag.check for flag in found.flags}
    assert any("6130-MA" in note for note in found.notes)
