"""The entry point of the `dagsmith` command."""

import sys


def run() -> None:
    try:
        from dagsmith.cli.main import main  # Ctrl-C can come while this loads, too.

        main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    run()
