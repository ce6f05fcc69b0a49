"""``python -m pvtstore`` is the ``pvtstore`` command."""

from pvtstore.cli import main

if __name__ == "__main__":
    main()
