"""The command's entry point, also as ``python -m designer``."""

import os
import sys


def run() -> None:
    """Run the command; a Ctrl-C while it is still loading stops it as quietly as a later one."""
    # Cores are shared out by designer.parallel. BLAS threads beside it make small products many times slower
    # on a busy machine.
    for library in ("OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    try:
        from designer.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    run()
