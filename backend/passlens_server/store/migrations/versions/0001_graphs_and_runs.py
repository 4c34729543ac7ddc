"""Graphs, runs and loose folders."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "graphs",
        Column("id", String(32), primary_key=True),
        Column("name", Text, nullable=False),
        Column("created", DateTime, nullable=False, index=True),
        Column("facts", Text, nullable=False),
    )
    op.create_table(
        "runs",
        Column("id", String(32), primary_key=True),
        Column("name", Text, nullable=False),
        Column("created", DateTime, nullable=False, index=True),
        Column("kind", String(16), nullable=False),
        Column("graph_id", String(32), ForeignKey("graphs.id"), index=True),
        Column("parent_id", String(32), index=True),
        Column("status", String(16), nullable=False, index=True),
        Column("server_id", String(32)),
        Column("summary", Text, nullable=False),
        Column("progress", Text),
        Column("import_id", String(32), index=True),
        Column("lineage", Text),
        Column("skipped", Text),
    )
    op.create_table(
        "loose_folders",
        Column("id", String(32), primary_key=True),
        Column("server_id", String(32)),
    )
