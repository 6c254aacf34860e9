"""Whole processes, as a user at the command line waits for them."""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import print_header, print_row, sample_path, timed


def main() -> None:
    learn = ["learn", str(sample_path("alarm"))]
    print_header("Command", "Seconds")
    with tempfile.TemporaryDirectory() as cache:
        for title, arguments, runs in (
            ("learn on alarm, first ever run", learn, 1),
            ("learn on alarm", learn, 5),
            ("--help", ["--help"], 5),
        ):

            def run(arguments: list[str] = arguments) -> None:
                environment = os.environ | {"DAGSMITH_CACHE_DIR": cache}
                command = [sys.executable, "-m", "dagsmith", *arguments]
                subprocess.run(command, env=environment, check=True, capture_output=True)

            print_row(title, f"{timed(run, runs, budget=20)[0]:.2f}")
