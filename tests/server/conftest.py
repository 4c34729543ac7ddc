import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from tests.server.running import Server, needs, wait_until


@pytest.fixture(scope="session")
def postgres():
    """`PASSLENS_DATABASE_URL`, or else a private PostgreSQL. Tests make databases of their own."""
    if (given := os.environ.get("PASSLENS_DATABASE_URL", "")).startswith("postgres"):
        yield make_url(given).set(drivername="postgresql")
        return
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    initdb = Path(needs(shutil.which("initdb") or debian, "PostgreSQL"))
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        subprocess.run([initdb, "-N", "-Atrust", "-Utest", "-EUTF8", "."], check=True, **quietly)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        command = [initdb.with_name("postgres"), "-F", "-D.", "-k", "", "-h127.0.0.1", f"-p{port}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **quietly) as process:
            url = make_url(f"postgresql://test@127.0.0.1:{port}/postgres")
            try:
                wait_until(lambda: _answers(url))
                yield url
            finally:
                process.send_signal(signal.SIGINT)


def _connect(url):
    return psycopg.connect(url.render_as_string(hide_password=False), autocommit=True)


def _answers(url):
    try:
        _connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request):
    """Makes the URL of an empty database of each kind in turn; None is the default SQLite."""
    if request.param == "sqlite":
        yield lambda: None
        return
    url, names = request.getfixturevalue("postgres"), []

    def create():
        names.append(f"passlens_test_{secrets.token_hex(4)}")
        with _connect(url) as connection:
            connection.execute(f"CREATE DATABASE {names[-1]}")
        return url.set(database=names[-1]).render_as_string(hide_password=False)

    yield create
    with _connect(url) as connection:
        for name in names:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def database_url(new_database):
    return new_database()


@pytest.fixture(scope="session")
def service(request, database_url, tmp_path_factory):
    """A shared server on each kind of database in turn."""
    if database_url is None:
        yield request.getfixturevalue("server")
        return
    data_dir = tmp_path_factory.mktemp("postgresql") / "data"
    with Server(data_dir, PASSLENS_DATABASE_URL=database_url) as running:
        yield running
