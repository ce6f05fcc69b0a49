"""Each format that the manual lists, as another program saved it; and what only a workbook can hide or show."""

import time

import openpyxl
import pytest
from helpers import DATA
from random_reports import digest

from pvtstore import ReadOptions, read_files
from pvtstore.errors import InputError

SAVED = sorted((DATA / "formats").iterdir())
"""Each is named after the program that saved it. They hold the same made-up report."""
HEADER = ["Sample", "Reservoir temperature (F)", "API"]


@pytest.fixture
def sheet():
    return openpyxl.Workbook().active


def saved(sheet, folder):
    sheet.parent.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_every_format_has_a_file():
    assert {path.suffix for path in SAVED} == {
        ".csv",
        ".tsv",
        ".txt",
        ".json",
        ".xlsx",
        ".xlsm",
        ".xlsb",
        ".xls",
        ".ods",
    }


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_a_file_that_another_program_saved(path):
    assert digest(read_files(path).fluids) == "Å-1 fluids[2019-05-14 212] cce[4351.1 0.98]x3"


def test_a_quotation_mark_that_is_not_closed_loses_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text('Sample,T (F),API,Remarks\nA,200,35,ok\nB,205,36,"see page 2\nC,210,37,ok\n')
    with pytest.raises(InputError, match=r"a\.csv, row 3: this is not valid CSV.*quotation mark"):
        read_files(tmp_path / "a.csv")


def test_text_in_another_script_names_the_encoding(tmp_path):
    (tmp_path / "a.csv").write_text("Давление;Вязкость\n20;1,1\n10;1,3\n", encoding="cp1251")
    with pytest.raises(InputError, match="--encoding cp1251"):
        read_files(tmp_path / "a.csv")
    with pytest.raises(InputError, match='--label "Давление=MEANING"'):
        read_files(tmp_path / "a.csv", ReadOptions(encoding="cp1251"))


def test_ids_are_read_as_they_are_shown(sheet, tmp_path):
    sheet.append(HEADER)
    for number, style in ((7, "000"), (2.1, "0.00"), (2.125, "0.00")):
        sheet.append([number, 200, 35])
        sheet.cell(sheet.max_row, 1).number_format = style
    assert [fluid.fluid_id for fluid in read_files(saved(sheet, tmp_path)).fluids] == ["007", "2.10", "2.125"]


def test_hidden_rows_and_columns_are_named(sheet, tmp_path):
    for row in (HEADER, ["A", 200, 35], ["B", 210, 36]):
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    assert "are hidden, and are read like the rest: row 3, column C." in read_files(saved(sheet, tmp_path)).notes[0]


@pytest.mark.parametrize("stray", [" ", None])
def test_a_nearly_empty_sheet_costs_nearly_nothing(sheet, tmp_path, stray):
    for row in (HEADER, ["A", 210, 35]):
        sheet.append(row)
    far = sheet.cell(1_048_576, 26 if stray else 16_384, stray)
    far.number_format = "0.0"
    path, started = saved(sheet, tmp_path), time.process_time()
    assert digest(read_files(path).fluids) == "A fluids[210 35]"
    assert time.process_time() - started < 2


def test_a_fact_that_the_user_gives_is_not_called_ignored(sheet, tmp_path):
    for row in (["Sample", "P (psia)", "Vr"], ["A", 3000, 0.99]):
        sheet.append(row)
    reading = read_files(saved(sheet, tmp_path), ReadOptions(facts={"Reservoir temperature": "180 F"}))
    assert (digest(reading.fluids), reading.notes) == ("A fluids[180] cce[3000 0.99]", [])


def test_json_from_a_database_with_its_keys_and_its_units_in_fields(tmp_path):
    step = '{"id": %d, "sample_id": 9, "pressure": %d, "pressure_unit": "bara", "bo": %g}'
    steps = f"{step % (41, 200, 1.4)}, {step % (42, 100, 1.2)}"
    test = f'{{"id": 3, "sample_id": 9, "type": "DL", "temperature": {{"value": 80, "unit": "C"}}, "steps": [{steps}]}}'
    (tmp_path / "a.json").write_text(f'{{"id": 9, "name": "K-2", "experiments": [{test}]}}')
    assert digest(read_files(tmp_path / "a.json").fluids) == "K-2 fluids[176] dl[2900.8 1.4]x2"
