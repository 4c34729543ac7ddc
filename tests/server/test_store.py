from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from passlens.engine.trace import Summary
from passlens.errors import UsageError
from passlens_server.models import SkippedFile
from passlens_server.problems import ServiceError
from passlens_server.store.runs import NewRun
from passlens_server.store.store import Store
from passlens_server.store.tables import metadata


@pytest.fixture
def open_store(new_database, tmp_path):
    """Each call opens the same database and folder, as one more server would."""
    url, stores = new_database(), []

    def open_one():
        stores.append(Store(tmp_path, url))
        return stores[-1]

    yield open_one
    for store in stores:
        store.close()


def queue_run(store):
    return store.runs.add([NewRun(store.folder.reserve(), "run", Summary(), lineage="only")]).id


def test_the_migrations_make_the_tables_that_the_code_declares(open_store):
    with ThreadPoolExecutor() as pool:
        store, *_ = pool.map(lambda _: open_store(), range(3))
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_version_is_refused_untouched(open_store, tmp_path):
    store = open_store()
    with store.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '0999'"))
    store.close()

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = files()
    with pytest.raises(UsageError, match="version 0999, from a newer PassLens"):
        open_store()
    assert files() == before


def test_each_queued_run_is_claimed_by_exactly_one_server(open_store):
    stores = [open_store(), open_store()]
    queued = [queue_run(stores[0]) for _ in range(20)]
    with ThreadPoolExecutor() as pool:
        claims = pool.map(lambda store: list(iter(store.queue.claim, None)), stores * 2)
    assert sorted(run_id for claimed in claims for run_id in claimed) == sorted(queued)


def test_only_what_a_dead_server_left_is_tidied_away(open_store):
    first, second = open_store(), open_store()
    run_id, unfinished = queue_run(first), first.folder.reserve()
    first.queue.claim()
    stranger = first.folder.path("of-another-database")
    stranger.mkdir()
    second.folder.sweep()
    assert second.queue.recover() == []
    assert first.folder.path(unfinished).exists()
    first.close()
    second.folder.sweep()
    assert second.queue.recover() == [run_id]
    assert set(stranger.parent.iterdir()) == {stranger, second.folder.path(run_id)}


def test_a_run_of_a_graph_that_has_just_gone_is_not_added(open_store):
    store = open_store()
    with pytest.raises(ServiceError, match="no graph"):
        store.runs.add([NewRun(store.folder.reserve(), "late", Summary(), graph_id="gone")])
    assert store.runs.page(0, 1) == ([], 0)


def test_an_unusable_database_or_folder_is_named(tmp_path):
    (tmp_path / "passlens.db").write_text("not a database, and long enough to be checked")
    with pytest.raises(UsageError, match=r"cannot open the database .*passlens\.db"):
        Store(tmp_path)
    with pytest.raises(UsageError, match="as the data folder"):
        Store(tmp_path / "passlens.db")
    with pytest.raises(UsageError, match="PASSLENS_DATABASE_URL must be"):
        Store(tmp_path, "mysql://localhost/passlens")


def test_a_page_of_runs_does_not_grow_with_a_dumps_lineages(open_store):
    store = open_store()
    new = [NewRun(store.folder.reserve(), "dump", Summary(), lineage=f"g{n}") for n in range(40)]
    first = store.runs.add(new, [SkippedFile(f"file{n}", "no graph") for n in range(30)])
    assert (len(first.lineages), len(store.runs.get(first.id).skipped)) == (40, 30)
    for run in store.runs.page(0, 5)[0]:
        assert (run.lineages, run.skipped) == (first.lineages[:16], first.skipped[:16])
        assert (run.lineage_count, run.skipped_count) == (40, 30)
