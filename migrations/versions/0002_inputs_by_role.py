"""A job's inputs become rows with a role, and a job says how its chunks are made and scheduled.

On Postgres, processes of release 0.1.0 may still be running. Their four columns stay, and triggers keep those
and the new rows in step. SQLite serves one release at a time, so there the columns go.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ROLES = ("input", "genome")
FIELDS = ("name", "bytes", "version", "url", "upload")

# Running processes take these tables in either order, so waiting for the second could deadlock.
LOCK_BOTH = """
DO $$ BEGIN LOOP
    BEGIN
        LOCK jobs;
        LOCK uploads NOWAIT;
        EXIT;
    EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.05);
    END;
END LOOP; END $$
"""

TRIGGERS = """
CREATE FUNCTION inputs_from_columns() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO inputs (job_id, role, name, bytes, version, url, upload)
    SELECT NEW.id, role, pin->>'name', (pin->>'bytes')::bigint, pin->>'version', pin->>'url', pin->>'upload'
    FROM (VALUES ('input', NEW.input), ('genome', NEW.genome)) AS given (role, pin)
    WHERE pin IS NOT NULL;
    RETURN NULL;
END $$;
CREATE TRIGGER inputs_from_columns AFTER INSERT ON jobs
FOR EACH ROW WHEN (NEW.input IS NOT NULL) EXECUTE FUNCTION inputs_from_columns();

CREATE FUNCTION columns_from_inputs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE pin json := json_build_object(
    'name', NEW.name, 'bytes', NEW.bytes, 'version', NEW.version, 'url', NEW.url, 'upload', NEW.upload
);
BEGIN
    IF NEW.role = 'input' THEN
        UPDATE jobs SET input = pin, input_upload = NEW.upload WHERE id = NEW.job_id AND input IS NULL;
    ELSIF NEW.role = 'genome' THEN
        UPDATE jobs SET genome = pin, genome_upload = NEW.upload WHERE id = NEW.job_id AND genome IS NULL;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER columns_from_inputs AFTER INSERT ON inputs
FOR EACH ROW EXECUTE FUNCTION columns_from_inputs();

-- The old sweeper knows two roles, and would take the upload of any other.
CREATE FUNCTION keep_needed_upload() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM FROM inputs JOIN jobs ON jobs.id = job_id
    WHERE upload = NEW.id AND (ended_at IS NULL OR state <> 'succeeded' AND sweep_at IS NOT NULL);
    IF FOUND THEN RETURN NULL; END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER keep_needed_upload BEFORE UPDATE OF expired ON uploads
FOR EACH ROW WHEN (NEW.expired) EXECUTE FUNCTION keep_needed_upload();
"""


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    if postgres:
        op.execute(LOCK_BOTH)
    op.add_column("jobs", sa.Column("chunk_format", sa.BigInteger, nullable=False, server_default="1"))
    op.add_column("jobs", sa.Column("ranges", sa.JSON))
    for flag in ("must_stream", "outgrown", "suits_gpu"):
        op.add_column("jobs", sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    inputs = op.create_table(
        "inputs",
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("role", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("upload", sa.Text),
    )
    for role in ROLES:
        jobs = sa.table("jobs", sa.column("id"), sa.column(role, sa.JSON))
        fields = (sa.cast(jobs.c[role][name].as_string(), inputs.c[name].type) for name in FIELDS)
        given = sa.select(jobs.c.id, sa.literal(role), *fields).where(jobs.c[role].is_not(None))
        op.execute(inputs.insert().from_select(["job_id", "role", *FIELDS], given))
    op.create_index("inputs_by_upload", "inputs", ["upload"])
    if postgres:
        op.alter_column("jobs", "input", nullable=True)
        op.execute(TRIGGERS)
        return
    with op.batch_alter_table("jobs", recreate="always") as jobs:
        for role in ROLES:
            jobs.drop_index(f"jobs_by_{role}_upload")
            jobs.drop_column(role)
            jobs.drop_column(f"{role}_upload")
