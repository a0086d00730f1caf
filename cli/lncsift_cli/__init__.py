"""The `lncsift` command."""
