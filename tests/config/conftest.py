import shutil
import uuid
from urllib.parse import quote

import psycopg
import pytest

from config.postgres.cluster import ROLE
from tests.support.processes import Souvenir


@pytest.fixture
def install(tmp_path, model):
    """Make an installation with no data yet."""
    made = []

    def install(name="data", **environment):
        made.append(Souvenir(tmp_path / name, model_url=model.url, **environment))
        return made[-1]

    yield install
    for souvenir in made:
        souvenir.stop()
        shutil.rmtree(souvenir.data_dir, ignore_errors=True)


@pytest.fixture
def souvenir(install, migrated_folder):
    installed = install()
    shutil.copytree(migrated_folder, installed.data_dir)
    return installed


class ExternalDatabase:
    """An empty database with an owner who is no superuser, as a hosting service gives."""

    def __init__(self, cluster):
        self.name = f"hosted_{uuid.uuid4().hex[:8]}"
        self._host = str(cluster.socket_dir)
        self.url = f"postgresql://{self.name}@{quote(self._host, safe='')}/{self.name}"
        self.as_admin(f"CREATE ROLE {self.name} LOGIN", database="postgres")
        self.as_admin(f"CREATE DATABASE {self.name} OWNER {self.name}", database="postgres")

    def as_admin(self, query, *, database=None):
        with psycopg.connect(
            host=self._host, user=ROLE, dbname=database or self.name, autocommit=True
        ) as admin:
            cursor = admin.execute(query)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture
def external(postgres):
    return ExternalDatabase(postgres)
