import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings
from sqlalchemy import URL, create_engine

from app.database import Database
from app.machines.operations import enrol
from app.main import create_app
from app.runs.wakeups import Wakeups
from app.service import Service
from app.settings import Settings
from tests.support import NO_GPU, Up, missing
from worker import supervisor

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_survey = functools.cache(supervisor.survey)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not _survey().gpus:
        pytest.skip(_survey().no_gpu_reason)


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("BREAKEVEN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BREAKEVEN_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("BREAKEVEN_LOCK_FILE", str(tmp_path / "measuring.lock"))
    monkeypatch.setenv("BREAKEVEN_MACHINE", "bench")


@pytest.fixture(scope="session")
def postgresql():
    """A server of our own, on a socket in a temporary folder."""
    places = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    pg_ctl = shutil.which("pg_ctl", path=os.pathsep.join(places))
    if not pg_ctl or os.name == "nt":
        missing("PostgreSQL's pg_ctl was not found.")
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [pg_ctl, "--silent", "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        control("init", "-o", "--auth=trust --username=test --encoding=UTF8 --locale=C --no-sync")
        control("start", "-l", "log", "-o", f"-h '' -k {folder} -F")
        yield URL.create("postgresql+psycopg", "test", database="postgres", query={"host": folder})
        control("stop", "-m", "immediate")


@pytest.fixture
def database_url(request, tmp_path):
    if getattr(request, "param", "sqlite") == "sqlite":
        return URL.create("sqlite", database=str(tmp_path / "test.db"))
    server, name = request.getfixturevalue("postgresql"), f"test_{uuid4().hex}"
    engine = create_engine(server, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    engine.dispose()
    return server.set(database=name)


@pytest.fixture
def service(database_url):
    """The service with no worker, so that a test can play that part."""
    database = Database(database_url)
    database.migrate()
    yield Service(Settings(show_references=False), database, Wakeups("memory://localhost"))
    database.engine.dispose()


@pytest.fixture
def join(service):
    def join(name, hardware=NO_GPU):
        with service.database.write() as session:
            return {"Authorization": f"Bearer {enrol(session, name, hardware)[1]}"}

    return join


@pytest.fixture
def client(service, join):
    """Its requests carry the token of the one machine, `bench`."""
    app = create_app(service)
    with TestClient(app, base_url="http://localhost", headers=join("bench")) as client:
        yield client


@pytest.fixture
def up(tmp_path):
    server = Up(tmp_path / "data").start()
    yield server
    server.stop()
