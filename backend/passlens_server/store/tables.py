"""The tables. A change here needs a migration in migrations/versions."""

from sqlalchemy import Column, DateTime, ForeignKey, Integer, MetaData, String, Table, Text

metadata = MetaData()

graphs = Table(
    "graphs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("name", Text, nullable=False),
    Column("created", DateTime, nullable=False, index=True),
    Column("facts", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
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
    # The lineages of one dump share an import_id and the list of skipped files.
    Column("import_id", String(32), index=True),
    Column("lineage", Text),
    Column("skipped", Text),
    # For the baseline of a dump's what-ifs: the step of the parent whose graph it plans again.
    Column("replanned_step", Integer),
)

# Folders that no graph or run owns: a server is still filling them, or they wait to be removed.
loose_folders = Table(
    "loose_folders",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("server_id", String(32)),
)

# The graph, or the dump's default lineage, that an example was stored as.
examples = Table(
    "examples",
    metadata,
    Column("key", String(200), primary_key=True),
    Column("item_id", String(32), nullable=False),
)
