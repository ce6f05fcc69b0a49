"""Starting the audit site on a free port of this computer, and visiting it."""

import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest
from helpers import PVTSTORE, ROOT

from pvtstore import Archive

MARKUP = '<img src=x onerror="alert(1)">'
FORMULA = "=1+1"
PASSWORD = "a long password"
GASES = {"30001": "rich", "30033": "rich-2", "30111": "rich-3", "30003": "lean", "30006": "lean-2", "30002": "wet"}


@cache
def gases():
    """Return a few of the benchmark's gases, by name. The rich ones are of one field, and "wet" has no dew point."""
    with tempfile.TemporaryDirectory() as folder, Archive(":memory:") as archive:
        for file in (ROOT / "benchmarks" / "gas").glob("*.csv"):
            header, *lines = file.read_text(encoding="utf-8").splitlines()
            kept = [GASES[line[:5]] + line[5:] for line in lines if line[:5] in GASES]
            (Path(folder) / file.name).write_text("\n".join([header, *kept]), encoding="utf-8")
        return {fluid.fluid_id: fluid for fluid in archive.read([Path(folder)]).fluids}


@contextmanager
def serving(folder, *words, env=None, first=None):
    """Run the site, if need be after the Python statement `first`."""
    command = [sys.executable, "-c", f"{first}; from pvtstore.cli import main; main()"] if first else PVTSTORE
    server = subprocess.Popen(
        [*command, "serve", "--port", "0", *words], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
    )
    try:
        yield server.stdout.readline().strip()
    finally:
        server.terminate()
        server.communicate()


def visitor(link, name=None):
    """Return a client that is signed in by the link, by an account's name, or with "nobody" not at all."""
    client = httpx.Client(base_url=link.split("/-/")[0], follow_redirects=True, trust_env=False, timeout=60)
    if name is None:
        client.get(link).raise_for_status()
    elif name != "nobody":
        log_in(client, name)
    return client


def log_in(client, name, password=PASSWORD):
    client.get("/-/login")
    form = {"username": name, "password": password, "csrftoken": client.cookies["ds_csrftoken"]}
    return client.post("/-/login", data=form)


@contextmanager
def browser_page(**options):
    """Open a page in Chromium, with its back/forward cache on as it is for users."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, ignore_default_args=["--disable-back-forward-cache"])
        yield browser.new_page(**options)
