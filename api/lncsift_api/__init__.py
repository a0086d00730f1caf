"""The HTTP API and its page. It never loads a model."""
