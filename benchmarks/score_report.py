"""Score `pvtstore predict --test all`, blind, on a folder such as benchmarks/mixed.

usage: score_report.py FOLDER [--given field|psat|all|well|saturated|composition] [--alone] [--folds 5]

Each fold hides every test of a fifth of the oils; rows that share a `group` are hidden together. A hidden oil keeps:

  field        its temperature, GOR, API and gas gravity
  psat         those and its Psat
  all          those and its composition and stock-tank molar mass, where it has them
  well         its temperature, and its first separator test without the Bo; an oil with none is no target
  saturated    its temperature, Psat, API and gas gravity, as for an oil under a gas cap
  composition  its temperature and composition

With --alone the archive holds no lab results at all. Errors are mean absolute percentages, averaged over oils, and
`*_covered` is the percentage inside the 90% band. Curves are scored above 100 psia, when Psat is given. An unanswered
oil is an error.
"""

from __future__ import annotations

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np
from score_archive import TABLES, by_fluid, mape, pvtstore, read, summarise

FIELD = ("fluid_id", "field", "temperature_degF", "gor_scf_stb", "api", "gas_gravity")
KEPT = {
    "field": FIELD,
    "psat": (*FIELD, "psat_psia"),
    "all": (*FIELD, "psat_psia", "sto_mw"),
    "well": FIELD[:3],
    "saturated": (*FIELD[:3], "psat_psia", "api", "gas_gravity"),
    "composition": FIELD[:3],
}
ENDPOINTS = {  # name: the key of its value, in the lab's table and in the answer, and of its band
    "psat": ("psat_psia", "psat_interval_psia"),
    "rho_sat": ("rho_sat_g_cm3", "rho_sat_interval_g_cm3"),
    "co_sat": ("co_sat_per_psi", "co_sat_interval_per_psi"),
    "bo_sat": ("bo_sat", "bo_sat_interval"),
    "viscosity_sat": ("viscosity_sat_cp", "viscosity_sat_interval_cp"),
    "rs_sat": ("rs_sat_scf_stb", "rs_sat_interval_scf_stb"),
}
CURVES = {"dl": ("bod", "rsd_scf_stb", "oil_density_g_cm3", "gas_gravity", "gas_z"), "viscosity": ("viscosity_cp",)}
Tables = dict[str, list[dict[str, str]]]


def blinded(tables: Tables, hidden: set[str], given: str, alone: bool) -> Tables:
    def sample(row: dict[str, str]) -> dict[str, str]:
        kept = KEPT[given] if row["fluid_id"] in hidden else row
        return {key: value if key in kept else "" for key, value in row.items() if key != "group"}

    def stays(name: str, row: dict[str, str]) -> bool:
        if row["fluid_id"] in hidden:
            return name == "fluids" or (name == "composition" and given in ("all", "composition"))
        return not alone

    kept = {
        name: [sample(row) if name == "fluids" else row for row in rows if stays(name, row)]
        for name, rows in tables.items()
    }
    if given == "well":
        kept["separator"] += [
            rows[0] | {"bo_sat": ""} for i, rows in by_fluid(tables["separator"]).items() if i in hidden
        ]
    return kept


def answers(tables: Tables, ids: list[str]) -> dict[str, dict]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, rows in tables.items():
            if rows:
                with Path(scratch, f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                    writer = csv.DictWriter(file, list(rows[0]))
                    writer.writeheader()
                    writer.writerows(rows)
        db = Path(scratch, "blind.db")
        pvtstore("import", "--db", db, *sorted(Path(scratch).glob("*.csv")))
        options = [word for i in ids for word in ("--fluid", i)]
        return {
            a["fluid_id"]: a
            for a in json.loads(pvtstore("predict", "--db", db, "--test", "all", "--format", "json", *options))
        }


def errors(sample: dict[str, str], tests: Tables, answer: dict, given: str) -> dict[str, float]:
    psat, found = float(sample["psat_psia"]), {}
    at_psat = [row["viscosity_cp"] for row in tests.get("viscosity", []) if float(row["pressure_psia"]) == psat]
    lab = sample | ({"viscosity_sat_cp": at_psat[0]} if at_psat else {})
    if given == "well":
        lab["bo_sat"] = tests["separator"][0]["bo_sat"]
    if given == "saturated":
        lab["rs_sat_scf_stb"] = sample["gor_scf_stb"]
    for name, (key, band) in ENDPOINTS.items():
        if lab.get(key) and key not in KEPT[given]:
            low, high = answer[band]
            found |= {
                name: mape(answer[key], float(lab[key])),
                f"{name}_covered": 100.0 * (low <= float(lab[key]) <= high),
            }
    for test, columns in CURVES.items() if "psat_psia" in KEPT[given] else ():
        for column in columns:
            points = [
                (float(row["pressure_psia"]), float(row[column])) for row in tests.get(test, []) if row.get(column)
            ]
            if points := [(p, value) for p, value in points if p > 100 and value > 0]:
                curve = sorted(
                    (p, v) for p, v in zip(answer[test]["pressure_psia"], answer[test][column], strict=True) if v
                )
                p, measured = np.array(points).T
                found[column] = mape(np.interp(p, *np.array(curve).T), measured)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--given", choices=KEPT, default="all")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to run")
    args = parser.parse_args()
    tables = {name: read(path) for name in TABLES if (path := args.folder / f"{name}.csv").exists()}
    tests = {name: by_fluid(tables[name]) for name in (*CURVES, "separator") if name in tables}
    samples = {row["fluid_id"]: row for row in tables["fluids"]}
    groups = list(dict.fromkeys(row.get("group", i) for i, row in samples.items()))
    scores = []
    for fold in range(args.folds):
        ids = [i for i, row in samples.items() if row.get("group", i) in groups[fold::5]]
        if not (ids := [i for i in ids if args.given != "well" or tests["separator"][i]]):
            continue
        answered = answers(blinded(tables, set(ids), args.given, args.alone), ids)
        scores += [
            errors(samples[i], {name: rows[i] for name, rows in tests.items()}, answered[i], args.given) for i in ids
        ]
    print(json.dumps(summarise(scores)))


if __name__ == "__main__":
    main()
