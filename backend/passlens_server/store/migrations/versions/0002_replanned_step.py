"""The step of its parent that a run plans again, and what each example was stored as.

Older runs get no step, as only their names could tell. The next what-if makes a new baseline.
"""

from alembic import op
from sqlalchemy import Column, Integer, String

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", Column("replanned_step", Integer))
    op.create_table(
        "examples",
        Column("key", String(200), primary_key=True),
        Column("item_id", String(32), nullable=False),
    )
