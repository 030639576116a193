import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from tokenizers import Tokenizer, Truncation

from providers.local import tokenizing
from providers.local.convert import bert
from providers.local.convert.weights import Weights
from providers.local.embedder import LocalEmbedder
from providers.local.model_cache import model_folder, read_json
from tests.providers import reference, tiny
from tests.providers.calls import failure
from tests.support.live import wait_until

pytestmark = pytest.mark.usefixtures("short_temp")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return tiny.write_bert(tmp_path_factory.mktemp("tiny bert"))


@pytest.fixture(scope="module")
def embedder(source, tmp_path_factory, short_temp):
    embedder = LocalEmbedder(source=str(source), cache=tmp_path_factory.mktemp("cache"))
    embedder.wait_ready()
    return embedder


@pytest.fixture
def hub(source, tmp_path, monkeypatch):
    """A model hub on loopback. It holds the weights back until `hub.go` is set."""
    files = {path.name: path.read_bytes() for path in source.iterdir()}

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_HEAD(self):
            listing = {"id": "tiny/bert", "siblings": [{"rfilename": name} for name in files]}
            body = files.get(self.path.rpartition("/")[2]) or json.dumps(listing).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            if self.path.endswith(".safetensors"):
                server.go.wait(60)
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.go, server.size = threading.Event(), sum(map(len, files.values()))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        for name in "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN":
            monkeypatch.delenv(name, raising=False)
        yield server
        server.go.set()
        server.shutdown()


def test_the_graph_matches_the_reference(embedder, source):
    texts = ["I am allergic to peanuts", "zz"]
    expected = [reference.bert_vector(Weights(source), tiny.BERT, list(text.encode())) for text in texts]
    assert np.all((embedder.embed(texts) * expected).sum(axis=1) > 0.998)
    assert np.dot(*expected) < 0.99


def test_a_vector_depends_on_neither_its_batch_nor_its_thread(embedder):
    texts = [f"fact {'number ' * count}" for count in range(16)]
    with ThreadPoolExecutor(8) as threads:
        singly = np.concatenate(list(threads.map(lambda text: embedder.embed([text]), texts)))
    assert np.array_equal(singly, embedder.embed(texts))


def test_long_and_broken_text_is_embedded(embedder):
    assert np.allclose(np.linalg.norm(embedder.embed(["word " * 50_000, "a\ud800\0"]), axis=1), 1)


def test_the_publishers_quantised_graph_is_preferred(tmp_path):
    listed = ["config.json", "tokenizer.json", "model.safetensors", "onnx/model.onnx", "README.md"]
    assert bert.choose_files(listed) == listed[:3]
    assert bert.choose_files([*listed, "onnx/model_quantized.onnx"]) == [
        *listed[:2],
        "onnx/model_quantized.onnx",
    ]

    published = tiny.write_bert(tmp_path / "published")
    (published / "onnx").mkdir()
    (published / "onnx/model_quantized.onnx").write_bytes(b"their graph")
    bert.build(published, tmp_path)
    assert (tmp_path / "model.onnx").read_bytes() == b"their graph"


def test_a_damaged_build_says_how_to_mend_it(source, tmp_path):
    model_folder(source=str(source), cache=tmp_path).mkdir()
    embedder = LocalEmbedder(source=str(source), cache=tmp_path)
    assert "delete" in failure(embedder.embed, ["a"]).detail
    assert embedder.status().state == "failed"


def test_a_download_shows_its_progress_and_is_needed_once(hub, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "providers")
    embedder = LocalEmbedder(source="tiny/bert", cache=tmp_path / "first")
    assert failure(embedder.embed, ["a"]).code == "loading"
    onlooker = LocalEmbedder(source="tiny/bert", cache=tmp_path / "first")
    wait_until(lambda: onlooker.status().done_bytes and "downloading" in caplog.text)
    assert (onlooker.status().state, onlooker.status().total_bytes) == ("downloading", hub.size)
    hub.go.set()
    embedder.wait_ready()

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rebuilt = LocalEmbedder(source="tiny/bert", cache=tmp_path / "second")
    rebuilt.wait_ready()
    assert np.array_equal(rebuilt.embed(["a"]), onlooker.embed(["a"]))


def test_with_no_network_and_no_copy_the_cause_is_named(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert failure(LocalEmbedder(source="tiny/bert", cache=tmp_path).wait_ready).code == "unreachable"


def test_importing_the_package_turns_telemetry_off():
    names = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"
    script = f"import os, providers.local; print(*map(os.environ.get, {names}))"
    environment = {**os.environ, **dict.fromkeys(names, "0")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [b"1", b"1"]


def test_the_default_vocabulary_is_read_by_sentencepiece_as_its_own_tokenizer_reads_it(judge, settings):
    folder = model_folder(source=settings.EMBEDDING_MODEL, cache=settings.MODEL_CACHE)
    published = Tokenizer.from_file(folder / "tokenizer.json")
    published.padding, published.truncation = None, Truncation(128)
    published, ours = published.compile(), tokenizing.load(folder / "tokenizer.json", max_tokens=128)
    assert tokenizing._came_from_sentencepiece(read_json(folder / "tokenizer.json"))
    for text in (
        "",
        " Ma sœur\tvit à Orléans.\n\n",
        "私は東京に住んでいます",
        "x²  ① 🫠🫠 a\u00a0b",
        "far too long " * 99,
    ):
        assert ours(text) == list(published.encode(text).ids)
