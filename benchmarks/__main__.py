"""Run a suite: python -m benchmarks [SUITE] [ARGUMENT]..."""

import sys
from importlib import import_module

suite, *arguments = sys.argv[1:] or ["learning"]
import_module(f"benchmarks.{suite}").main(*arguments)
