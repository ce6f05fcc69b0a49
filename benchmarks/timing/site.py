"""The audit site's pages, by the server's CPU time for the first request of each."""

import subprocess
import time
from pathlib import Path

import httpx

from timing.clock import PVTSTORE, Cost, used_by
from timing.commands import NO_COMPOSITION, STORED

TIER_PAGES = ("fluids?tier=1", "fluids?tier=3", "fluids?_facet=tier")
_IDLE_SECONDS = 0.02
_WARM_UP = ("-/fluid/10001", "settings")  # so that no page is charged for loading modules and templates
_PAGES = (
    "-/overview",
    f"-/fluid/{STORED}",
    f"-/fluid/{NO_COMPOSITION}",
    "-/fluid/10026?version=1",
    f"-/fluid/{STORED}/summary",
    f"-/fluid/{STORED}/pvto",
    f"-/fluid/{STORED}/envelope",
    "-/well",
    "-/well?temperature_degF=220&gor_scf_stb=676&api=40.7&gas_gravity=0.8&stage1_psia=114.7&stage1_degF=75",
    "-/fields",
    "-/field/Synthetic~20002",
    "-/field/Synthetic~20002/gradient",
    f"-/compare?fluid={STORED}&fluid=10027",
    "-/version/1",
    "-/version/2",
    "-/search?q=1002",
    "fluids",
    "fluids?qc_state=fail",
    *TIER_PAGES,
    "neighbours",
    "neighbours?rank=1",
    "tiers",
    "pair_scores",
    "flags",
    "open_flags",
    "open_flags?check_code=y_outlier",
    "qc_history",
    "version_log",
    "endpoint_outcomes",
    "suspect_bo_points",
    "samples",
    "cce_points",
    "current_residuals",
    "pair_distances",
    f"neighbours_of_fluid?fluid={STORED}",
    f"qc_history_of_fluid?fluid={STORED}",
    "",
)


def _work_at_start(server: subprocess.Popen) -> Cost:
    """Wait for the work that the server does in the background, such as finding every tier."""
    used = 0.0
    while (now := used_by(server)) > used + _IDLE_SECONDS:
        used = now
        time.sleep(0.5)
    return Cost(now)


def pages(folder: Path) -> dict[str, Cost]:
    """Serve an archive on a free port of this computer, and visit each page."""
    with subprocess.Popen(
        [*PVTSTORE, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            link = server.stdout.readline().strip()
            with httpx.Client(base_url=link.split("/-/")[0], timeout=300, trust_env=False) as client:

                def visit(page: str) -> Cost:
                    before = used_by(server)
                    client.get(f"/pvtstore/{page}".rstrip("/"), follow_redirects=True).raise_for_status()
                    return Cost(used_by(server) - before)

                client.get(link)
                for page in _WARM_UP:
                    visit(page)
                started = _work_at_start(server)
                return {"serve, until it is idle": started} | {f"page /{page}": visit(page) for page in _PAGES}
        finally:
            server.terminate()
