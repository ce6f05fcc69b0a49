"""The declarations of lab data, against the schema and the reader."""

import sqlite3
from contextlib import closing

import pytest

from pvtstore.intake.labels import meaning
from pvtstore.intake.quantities import DIMENSIONS
from pvtstore.intake.vocabulary import LABELS, SENSES
from pvtstore.lab import RECORDS, data_fields, lab_fields


def test_each_record_has_the_columns_of_its_table(small):
    with closing(sqlite3.connect("pvtstore.db")) as db:
        for kind in RECORDS:
            columns = {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [kind.table])}
            bookkeeping = {"id", "fluid_id", "source", "as_reported", "valid_from", "valid_to"}
            assert columns - bookkeeping == set(data_fields(kind))


@pytest.mark.parametrize("kind", RECORDS)
def test_no_declared_label_is_taken_by_another_quantity(kind):
    for one in lab_fields(kind):
        assert one.label == "Amount" or meaning(one.label).quantity == one.quantity, one.label


def test_no_label_in_the_vocabulary_is_taken_by_another_quantity():
    assert [(label, q) for q, labels in LABELS.items() for label in labels if meaning(label).quantity != q] == []


def test_each_sense_names_only_quantities_that_there_are():
    for sense in SENSES.values():
        assert {*sense.becomes, *sense.becomes.values(), *(sense.keeps or ()), *sense.excludes} <= DIMENSIONS.keys()
