"""Time the simulator, and every command, Python call and page, on freshly seeded synthetic oils and on gases.

It prints Markdown: the ratios that pvtstore is held to, and then each CPU time. Every ratio is taken within the
one run. It needs Linux and the test extras. Any part can be run alone:

    python benchmarks/speed.py --only simulator field-model
    python benchmarks/speed.py --only commands --sizes 500
"""

import argparse
import compileall
import os
import secrets
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec
from math import isnan
from pathlib import Path

from timing import commands, release, site
from timing.clock import Cost
from timing.commands import MEMORY_COMPARED_UP_TO
from timing.goals import Run, ratios

PARTS = {
    "simulator": "the simulator against thermopack",
    "commands": "the commands that have a goal",
    "others": "the other quick commands, on the smallest archive",
    "calls": "Python calls, on the smallest archive",
    "pages": "the audit site",
    "no-composition": "importing oils that have no composition, as many as in the smallest archive",
    "memory": "predict --all",
    "every-fluid": "the other commands with --all, on up to 5,000 fluids",
    "near-copies": "the size of an archive of near-copies, of up to 5,000 fluids",
    "scoring": "verify, validate and a learner, on the smallest archive",
    "gases": "the commands, on an archive of 320 gases",
    "field-model": "one equation of state for ten samples, and for one",
    "release": "summary --all, export --all and validate beside release 0.2.0's, at the smallest size",
    "ten-imports": "the size of an archive that is built by ten imports, each of the smallest size",
}
_WITH_THEIR_OWN_FLUIDS = {"simulator", "gases", "field-model", "release", "ten-imports"}
_AT_EVERY_SIZE = {"commands", "pages", "memory", "every-fluid", "near-copies"}


def time_archives(scratch: Path, sizes: list[int], seed: int, parts: set[str], run: Run) -> None:
    """Build an archive of each size, and time the commands and pages on it.

    What has a goal for its time runs alone. The long jobs, whose goals are for memory, share the cores.
    """
    folders = {count: scratch / str(count) for count in sizes}
    smallest, *larger = sizes
    run.costs = {count: {} for count in sizes}
    run.file_megabytes = {count: {} for count in sizes}

    def build(count: int) -> None:
        run.costs[count]["import"] = commands.build(folders[count], count, seed)
        run.file_megabytes[count]["file size"] = commands.megabytes(folders[count])

    def build_near_copies(count: int) -> None:
        commands.build(scratch / f"copies {count}", count, seed, "near-copies")
        run.file_megabytes[count]["file size of near-copies"] = commands.megabytes(scratch / f"copies {count}")

    def time_alone(count: int, timers: dict[str, Callable[[Path], dict[str, Cost]]]) -> None:
        run.costs[count] |= commands.appends(folders[count])
        for part in (part for part in timers if part in parts):
            run.costs[count] |= timers[part](folders[count])

    def on_every_fluid(count: int, line: str, built: Future) -> None:
        built.result()
        run.costs[count][line] = commands.on_a_copy(line, folders[count])

    build(smallest)
    if "no-composition" in parts:
        cost = commands.build(scratch / "other", smallest, seed, "no composition")
        run.costs[smallest]["import, no composition"] = cost
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(build, count) for count in reversed(larger)]
        built = dict(zip(reversed(larger), jobs, strict=True)) | {smallest: pool.submit(lambda: None)}
        if "near-copies" in parts:
            jobs += [pool.submit(build_near_copies, count) for count in sizes if count <= MEMORY_COMPARED_UP_TO]
        lines = [(count, line) for count in sizes for line in commands.of_every_fluid(parts, count)]
        jobs += [pool.submit(on_every_fluid, count, line, built[count]) for count, line in lines]
        for job in jobs:
            job.result()
    timers = {"commands": commands.quick, "pages": site.pages}
    time_alone(smallest, timers | {"scoring": commands.scoring, "others": commands.others})
    for count in larger:
        time_alone(count, timers)


def cell(cost: Cost | None) -> str:
    """Write a time, with any peak memory in brackets."""
    if cost is None:
        return ""
    return f"{cost.seconds:.3g}" + ("" if isnan(cost.megabytes) else f" ({cost.megabytes:.0f})")


def report(run: Run) -> None:
    """Print the ratios, and then every timing."""
    print("| ratio | measured | required | aim | |\n|---|---|---|---|---|")
    for ratio in ratios(run):
        print(f"| {ratio.words} | {ratio.measured:.3g} | {ratio.required} | {ratio.aim} | {ratio.verdict} |")
    if run.simulator or run.field_models:
        print("\n| call | ms |\n|---|---|")
        for name, cost in (run.simulator | run.field_models).items():
            print(f"| {name} | {1000 * cost.seconds:.4g} |")
    if run.releases:
        print("\n| command and release | CPU seconds (peak MB) | wall seconds |\n|---|---|---|")
        for name, cost in run.releases.items():
            print(f"| `{name}` | {cell(cost)} | {cost.wall_seconds:.3g} |")
    if run.megabytes_by_import:
        print("\nMB after each import:", ", ".join(f"{size:.4g}" for size in run.megabytes_by_import))
    if run.gases:
        print("\n| gases | CPU seconds (peak MB) |\n|---|---|")
        for name, cost in run.gases.items():
            print(f"| `{name}` | {cell(cost)} |")
    if run.costs:
        _print_archives(run)


def _print_archives(run: Run) -> None:
    print("\n| CPU seconds (peak MB) |", " | ".join(f"{count:,} fluids" for count in run.costs), "|")
    print("|---|" + "---|" * len(run.costs))
    for name in run.file_megabytes[min(run.costs)]:
        print(
            f"| {name}, MB |",
            " | ".join(f"{sizes[name]:.4g}" if name in sizes else "" for sizes in run.file_megabytes.values()),
            "|",
        )
    for name in run.costs[min(run.costs)]:
        print(f"| `{name}` |", " | ".join(cell(costs.get(name)) for costs in run.costs.values()), "|")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:16}{words}" for name, words in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help="the parts to run")
    parser.add_argument("--skip", nargs="+", choices=PARTS, default=(), metavar="PART", help="parts to leave out")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 5000], help="of the archives, each 50 or more")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--release", type=Path, metavar="FOLDER", help="a checkout of 0.2.0; else git's is unpacked")
    arguments = parser.parse_args()
    parts, seed, run = set(arguments.only) - set(arguments.skip), arguments.seed, Run()
    sizes = sorted(set(arguments.sizes))[: None if parts & _AT_EVERY_SIZE else 1]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # one core each, for pvtstore and the peer
    # pip compiles what it installs, but not a checkout. Without this, each command might compile pvtstore afresh.
    compileall.compile_dir(Path(find_spec("pvtstore").origin).parent, quiet=1)
    print(f"Seed {seed}\n")
    with tempfile.TemporaryDirectory() as scratch:
        if parts - _WITH_THEIR_OWN_FLUIDS:
            time_archives(Path(scratch), sizes, seed, parts, run)
        if "gases" in parts:
            run.gases = commands.gases(Path(scratch, "gases"))
        if "release" in parts:
            run.releases = release.long_jobs(Path(scratch, "releases"), sizes[0], seed, arguments.release)
        if "ten-imports" in parts:
            run.megabytes_by_import = commands.ten_imports(Path(scratch, "ten imports"), sizes[0], seed)
        # A child's peak memory starts from this process's, so NumPy is only loaded after the last command.
        if "calls" in parts:
            from timing.calls import calls

            run.costs[sizes[0]] |= calls(Path(scratch, str(sizes[0])), seed)
    if "simulator" in parts:
        from timing.simulator import simulator

        run.simulator = simulator(seed)
    if "field-model" in parts:
        from timing.field_model import field_models

        run.field_models = field_models(seed)
    report(run)


if __name__ == "__main__":
    main()
