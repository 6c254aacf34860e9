"""What every layer needs in order to run: compiling, threads, the clock, memory and files."""
