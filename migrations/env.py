"""Alembic's entry point. `lncsift migrate` hands over a connection that already holds the migration lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
with context.begin_transaction():
    context.run_migrations()
