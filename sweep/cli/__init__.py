"""The `lcs-sweep` command. Each subcommand imports what it needs, so that all start quickly."""

from sweep.cli.main import main
