"""A private PostgreSQL with pgvector, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.servers import free_port
from tests.support.shop import ROOT

PASSWORD = "workshop-password"


def _programs():
    """The first that has pgvector; the system's own PostgreSQL often lacks it."""
    for folder in (ROOT / ".cache/postgres/bin", *os.get_exec_path()):
        if (found := shutil.which("initdb", path=folder)) and _has_pgvector(
            programs := Path(found).resolve().parent
        ):
            return programs
    pytest.skip("PostgreSQL with pgvector is not installed; run `make postgres`")


def _has_pgvector(programs):
    config = shutil.which("pg_config", path=programs)
    shared = config and subprocess.check_output([config, "--sharedir"], text=True).strip()
    return bool(shared) and Path(shared, "extension/vector.control").exists()


class Postgres:
    def __init__(self, port):
        self.port, self._databases = port, 0

    def url(self, name):
        return f"postgresql://postgres:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        import psycopg

        self._databases += 1
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE orders_{self._databases}")
        return self.url(f"orders_{self._databases}")


@contextmanager
def running_postgres():
    psycopg = pytest.importorskip("psycopg")
    programs, port = _programs(), free_port()
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="preclean-postgres-") as folder:
        home = Path(folder)
        (home / "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, "nobody")
        options = {"cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        initdb = ["-D", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password"]
        initdb += ["-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *initdb], check=True, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        with subprocess.Popen([*command, "-F", "-k", ""], **options) as process:
            try:
                server = Postgres(port)
                for _ in range(600):
                    try:
                        psycopg.connect(server.url("postgres")).close()
                        break
                    except psycopg.OperationalError:
                        time.sleep(0.05)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)
