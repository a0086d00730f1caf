"""One module per command. Heavy imports stay inside the command, so that `--help` is quick."""
