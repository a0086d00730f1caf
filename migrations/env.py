"""Alembic's entry point. `lncsift migrate` hands over a connection that already holds the migration lock."""

from alembic import context

from lncsift.jobs.tables import Base

context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
with context.begin_transaction():
    context.run_migrations()
