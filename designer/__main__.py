"""The command's entry point, also as ``python -m designer``."""

import sys


def run() -> None:
    """Run the command; a Ctrl-C while it is still loading stops it as quietly as a later one."""
    try:
        from designer.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    run()
