"""Score the predicted swelling tests of some real oils, each with a prior that was set without that oil.

Usage: python benchmarks/swelling.py FOLDER
"""

import argparse
from unittest.mock import patch

import numpy as np

from pvtstore import Archive, read_files
from pvtstore.lab import Component
from pvtstore.model.inference import swelling


def predicted(archive, fluid, shortfall):
    """Return the lab's Psat at each step, and the predicted value, low and high, with one prior."""
    spread = shortfall * swelling.SHORTFALL_SPREAD / swelling.SHORTFALL
    with patch.multiple(swelling, SHORTFALL=shortfall, SHORTFALL_SPREAD=spread):
        test = archive.swelling(fluid)
    return test.lab["psat_psia"][1:], *(part[1:] for part in test.columns["psat_psia"])


def fitted_shortfall(archive, fluids):
    """Return the shortfall that fits one oil's tests best, in the logarithm."""
    (lab, without), (_, with_one) = (np.hstack([predicted(archive, one, k)[:2] for one in fluids]) for k in (0, 1))
    shape = np.log(with_one / without)
    return shape @ np.log(lab / without) / (shape @ shape)


def main():
    """Print each test's errors with no shortfall and with the others' prior, and how many steps the bands hold."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    oils, before, after, held = {}, [], [], []
    for fluid in read_files([parser.parse_args().folder]).fluids:
        oils.setdefault(tuple((row.component, row.mol_pct) for row in fluid.all(Component)), []).append(fluid)
    with Archive(":memory:") as archive:
        fitted = {oil: fitted_shortfall(archive, fluids) for oil, fluids in oils.items()}
        for oil, fluids in oils.items():
            prior = np.mean([0, *(shortfall for other, shortfall in fitted.items() if other != oil)])
            for fluid in fluids:
                (_, plain, *_), (lab, value, low, high) = (predicted(archive, fluid, k) for k in (0, prior))
                before += np.abs(plain / lab - 1).tolist()
                after += np.abs(value / lab - 1).tolist()
                held += ((low <= lab) & (lab <= high)).tolist()
                print(
                    f"{fluid.fluid_id:12} own {fitted[oil]:.2f}, prior {prior:.2f}; errors in %:",
                    (100 * (value / lab - 1)).round(1),
                )
    print(f"The prior from every oil is {np.mean([0, *fitted.values()]):.2f}.")
    print(f"Mean error {100 * np.mean(after):.1f}%, and {100 * np.mean(before):.1f}% with no shortfall.")
    print(f"The bands hold {sum(held)} of {len(held)} steps.")


if __name__ == "__main__":
    main()
