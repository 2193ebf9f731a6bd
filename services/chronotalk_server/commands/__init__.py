"""The commands that the server adds to the CLI. Each imports lightly, since `--help` loads them all."""
