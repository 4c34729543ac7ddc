"""The step of its parent that a run plans again.

Older runs get none, as only their names could tell. The next what-if makes a new baseline.
"""

from alembic import op
from sqlalchemy import Column, Integer

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", Column("replanned_step", Integer))
