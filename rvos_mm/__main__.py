"""``python -m rvos_mm``."""

from rvos_mm.cli import main

main()
