"""Write commands.md from the commands' own help. Run it after changing an option; a test fails until then."""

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


def reference() -> str:
    """Return the page's text."""
    parts = [INTRODUCTION]
    for name, command in cli.commands.items():
        context = click.Context(command, info_name=f"pvtstore {name}", terminal_width=100, **cli.context_settings)
        parts.append(f"## {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
