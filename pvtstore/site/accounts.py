"""Password accounts for a shared server. They are kept in a file of their own, and never in an archive."""

import json
import re
from pathlib import Path
from typing import Literal, NamedTuple

from pvtstore.archive import Archive
from pvtstore.errors import ArchiveError
from pvtstore.files import OWNER_ONLY, whole_file

SHORTEST_PASSWORD = 8


class Account(NamedTuple):
    """A name that may sign in, and the one archive that it may see."""

    name: str
    password_hash: str
    archive: Path


def read_accounts(path: Path) -> list[Account]:
    """Read the accounts, of which there are none if there is no file."""
    if not path.exists():
        return []
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        return [
            Account(name, entry["password_hash"], Path(entry["archive"]).resolve()) for name, entry in stored.items()
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ArchiveError(f"{path} is not a file of accounts that pvtstore add-account wrote ({error}).") from error


def add_account(path: Path, name: str, password: str, archive: Path) -> Literal["added", "changed"]:
    """Add an account, or replace the one of that name, and say which was done."""
    from datasette_auth_passwords.utils import hash_password

    if not re.fullmatch(r"[\w.@-]+", name):
        raise ArchiveError("An account's name takes letters, digits and . @ - _ only.")
    if len(password) < SHORTEST_PASSWORD:
        raise ArchiveError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    with Archive(archive) as opened:
        opened.status()  # refuses a foreign file, and brings an old one up to date
    before = read_accounts(path)
    _write(path, [*before, Account(name, hash_password(password), archive.resolve())])
    return "changed" if any(account.name == name for account in before) else "added"


def remove_account(path: Path, name: str) -> None:
    """Remove an account."""
    accounts = read_accounts(path)
    if name not in (names := [account.name for account in accounts]):
        raise ArchiveError(f"{path.resolve()} has no account {name!r}. It has: {', '.join(names) or 'none'}.")
    _write(path, [account for account in accounts if account.name != name])


def _write(path: Path, accounts: list[Account]) -> None:
    stored = {
        account.name: {"password_hash": account.password_hash, "archive": str(account.archive)} for account in accounts
    }
    with whole_file(path, force=True) as scratch:
        scratch.touch(mode=OWNER_ONLY)
        scratch.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
