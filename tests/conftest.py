import fcntl
import gc
import os
import shutil

import pytest
from django.conf import settings as django_settings
from django.db import connection
from django.test import Client, override_settings
from django.utils import timezone, translation

from accounts.model_service import current_models
from accounts.users import create_user
from config.memory_use import OBJECTS_BETWEEN_COLLECTIONS
from config.postgres import launcher
from config.postgres.cluster import DATABASE, Cluster
from providers.base import ModelError
from providers.judge import BASE_MODEL
from tests.support import database, jobs
from tests.support.live import live_site
from tests.support.processes import Souvenir
from tests.support.scripted import ScriptedServer


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # Playwright keeps an event loop running in this thread, which would break tests that start their own.
    items.sort(key=lambda item: "browser" in item.fixturenames)


def pytest_collection(session):
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def pytest_collection_finish(session):
    gc.freeze()


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory, worker_id, scripted_server):
    """A data folder as a first start leaves it, to copy. It is made once for all of a run's processes."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "migrated"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = tmp_path_factory.mktemp("draft")
            Souvenir(draft, model_url=scripted_server.url).run("migrate")
            draft.rename(folder)
    return folder


@pytest.fixture(scope="session")
def postgres(migrated_folder):
    """A throw-away server for this process alone."""
    shutil.copytree(Cluster(migrated_folder).path, Cluster(django_settings.DATA_DIR).path)
    options = ("fsync=off", "synchronous_commit=off", "full_page_writes=off", "shared_buffers=32MB")
    with launcher.running(django_settings.DATA_DIR, *options) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def django_db_setup(postgres, django_test_environment, django_db_blocker):
    # Nothing is dropped afterwards, since the whole server is thrown away.
    with django_db_blocker.unblock():
        connection.settings_dict["TEST"]["TEMPLATE"] = DATABASE
        connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
        database.restore_after_each_flush()
    yield
    connection.close_pool()


@pytest.fixture(scope="session")
def scripted_server():
    server = ScriptedServer().start()
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def model(scripted_server, settings):
    """The scripted server, which stands in for the chat model and the embedder in every test."""
    scripted_server.reset()
    current_models.reset()
    settings.OPENAI_BASE_URL = settings.EMBEDDING_BASE_URL = scripted_server.url
    settings.OPENAI_MODEL = "scripted"
    settings.EMBEDDING_MODEL = "scripted-embedder"
    yield scripted_server
    scripted_server.reset()


@pytest.fixture(autouse=True)
def default_locale():
    """A request leaves its user's language and time zone active in the test's thread."""
    yield
    translation.deactivate()
    timezone.deactivate()


@pytest.fixture
def make_user(db):
    return lambda email, **options: create_user(email=email, **options)


@pytest.fixture
def user(make_user):
    return make_user("ada@example.com")


@pytest.fixture
def pro(make_user):
    return make_user("grace@example.com", plan="pro")


@pytest.fixture
def other(make_user):
    return make_user("other@example.com")


@pytest.fixture
def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def run_jobs(db):
    return jobs.run_jobs


@pytest.fixture
def site(transactional_db, model):
    with live_site() as running:
        yield running


@pytest.fixture(scope="session")
def downloaded_models():
    """The real embedder and judge. Their files are downloaded once, and built once for each run."""
    with override_settings(EMBEDDING_BASE_URL="", EMBEDDING_MODEL=BASE_MODEL, JUDGE_BASE=BASE_MODEL):
        try:
            current_models.embedder().wait_ready()
            current_models.judge().wait_ready()
        except ModelError as error:
            stop = pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip
            stop(f"This test needs {BASE_MODEL}: {error}")


@pytest.fixture
def judge(downloaded_models, model, settings):
    """Learning uses the real judge and embedder. The chat model is still scripted."""
    settings.EMBEDDING_BASE_URL = ""
    settings.EMBEDDING_MODEL = settings.JUDGE_BASE = BASE_MODEL
    return current_models.ready_judge()
