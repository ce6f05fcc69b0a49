"""Write commands.md from the commands' own help. Run it after changing an option; a test fails until then."""

import re
from collections import Counter
from pathlib import Path

import click

from pvtstore.cli import cli

PAGE = Path(__file__).with_name("commands.md")
INTRODUCTION = """# Commands

`python docs/generate.py` writes this page from `pvtstore COMMAND --help`.

- The archive is `--db`, else `$PVTSTORE_DB`, else `./pvtstore.db`. If none is named or present, a command that
  only reads falls back on `./pvtstore-demo.db` and says so. A write never does.
- Results go to standard output; notes and progress go to standard error.
- Bad input exits with a message and a status other than 0. QC flags are not errors.
- JSON keys name their units. With `--units metric`, metric keys stand beside the field ones.
"""


def help_parts(name: str, command: click.Command) -> list[str]:
    """Return a command's help, split at each heading."""
    context = click.Context(command, info_name=f"pvtstore {name}", terminal_width=100, **cli.context_settings)
    return re.split(r"\n\n(?=\S)", command.get_help(context))


def reference() -> str:
    """Return the page's text. A section of options that several commands have is printed once."""
    helps = {name: help_parts(name, command) for name, command in cli.commands.items()}
    counts = Counter(part for parts in helps.values() for part in parts if not part.startswith("Options:"))
    shared = [part for part, count in counts.items() if count > 1]
    page = [INTRODUCTION]
    for name, parts in helps.items():
        page.append(f"## {name}\n\n{fenced([part for part in parts if part not in shared])}")
        if any(part in shared for part in parts):
            page.append("It also takes the [shared options](#options-that-commands-share).\n")
    return "\n".join([*page, f"## Options that commands share\n\n{fenced(shared)}"])


def fenced(parts: list[str]) -> str:
    """Join some parts of a help text in one block."""
    return "```text\n" + "\n\n".join(parts) + "\n```\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
