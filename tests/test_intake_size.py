"""A large import saves memory by reading in batches, and must read just what a small one does."""

import random

import pytest

from pvtstore import read_files, synthetic_fluids
from pvtstore.errors import InputError
from pvtstore.export.lab_csv import lab_files
from pvtstore.intake.records import tables


def cce_file(folder, rows):
    path = folder / "cce.csv"
    path.write_text("\n".join(["Fluid ID,Pressure (psia),Relative volume,Density (g/cm3),Checked by", *rows]))
    return path


def steps(fluids=6):
    return [
        f"W{i}X,{5000 - 500 * step},{0.9 + 0.05 * step:.2f},{0.7 if step == 0 else ''},AB"
        for i in range(fluids)
        for step in range(5)
    ]


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_batches_give_the_same_fluids_in_any_order_of_rows(tmp_path, monkeypatch, seed):
    rows = steps()
    if seed:
        rows[:20] = random.Random(seed).sample(rows[:20], 20)
    path = cce_file(tmp_path, rows)
    whole = read_files(path)
    monkeypatch.setattr(tables, "_ROWS_A_BATCH", 3)
    batched = read_files(path, every_cell=False)
    assert len(whole.fluids) == 6
    assert (batched.fluids, batched.notes) == (whole.fluids, whole.notes)
    assert [fluid.blank for fluid in batched.fluids] == [fluid.blank for fluid in whole.fluids]


def test_bad_cells_in_later_batches_are_all_named(tmp_path, monkeypatch):
    rows = steps()
    rows[12], rows[27] = "W2X,4000,1.0.0,,", "W5X,4000,1.0.0,,"
    monkeypatch.setattr(tables, "_ROWS_A_BATCH", 3)
    with pytest.raises(InputError, match=r"(?s)row 14, column C.*row 29, column C"):
        read_files(cce_file(tmp_path, rows), every_cell=False)


def test_a_brief_ledger_changes_nothing_that_is_read_or_said(tmp_path):
    for name, text in lab_files([synthetic_fluids(4)], {}):
        (tmp_path / name).write_text(text, newline="")
    (tmp_path / "notes.csv").write_text("Fluid ID,Well,Rig\n10001,A-1,Deep 2\n\nChecked on site\n")
    full, brief = (read_files(tmp_path, every_cell=every_cell) for every_cell in (True, False))
    assert full.ledger.unused
    assert (brief.fluids, brief.notes, brief.ledger.unused) == (full.fluids, full.notes, full.ledger.unused)
