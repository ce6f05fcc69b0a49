"""The parts of `speed.py`. Times are CPU time, which other work on the machine changes little, but for `release`."""
