"""Downloads, against a local stand-in for the hub, and loads of cached models."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import safetensors.torch
import timm

from composite_core.features.backbone import load_backbone
from composite_core.features.detr import load_detr
from composite_core.features.pretrained import PINNED_REVISIONS
from composite_core.study.settings import PRESETS, Settings

TINY_BACKBONE = "test_vit.r160_in1k"
COMMIT = "a" * 40
LOAD_BACKBONE = "from composite_core.features.backbone import Backbone; Backbone({!r})"
LOAD_DETR = "from composite_core.features.detr import load_detr; load_detr()"


@pytest.fixture
def hub():
    """Serves random weights for TINY_BACKBONE, and records each request's path and user agent."""
    weights = safetensors.torch.save(timm.create_model(TINY_BACKBONE).state_dict())

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.path, self.headers["User-Agent"]))
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", str(len(weights)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run_program(program, hub, **variables):
    variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
    subprocess.run([sys.executable, "-c", program], env=os.environ | variables, check=True)


@pytest.mark.slow
def test_a_model_downloads_once_without_telemetry_under_huge_timeouts(hub, tmp_path):
    timeouts = dict.fromkeys(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"], "1500000000")
    program = LOAD_BACKBONE.format(TINY_BACKBONE)
    run_program(program, hub, HF_HUB_CACHE=str(tmp_path), **timeouts)
    paths, user_agents = zip(*hub.requests, strict=True)
    assert all(path.endswith("/model.safetensors") for path in paths)
    assert not any("torch/" in user_agent for user_agent in user_agents)
    hub.requests.clear()
    run_program(program, hub, HF_HUB_CACHE=str(tmp_path))
    assert hub.requests == []


@pytest.mark.model
def test_the_cached_default_models_load_with_no_request(hub):
    load_backbone(Settings.backbone)
    load_detr()
    run_program(f"{LOAD_BACKBONE.format(Settings.backbone)}; {LOAD_DETR}", hub)
    assert hub.requests == []


@pytest.mark.parametrize("preset", PRESETS)
def test_the_backbone_of_every_preset_is_pinned(preset):
    assert timm.get_pretrained_cfg(PRESETS[preset].backbone).hf_hub_id in PINNED_REVISIONS
