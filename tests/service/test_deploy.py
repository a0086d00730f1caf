"""Checks, without a container engine, that `deploy/` names only what exists."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import typer
import yaml

from lncsift import __version__
from lncsift.service.settings import Settings
from lncsift_cli.commands.api import DEFAULT_PORT
from lncsift_cli.main import build_app
from tests.support import ROOT

DEPLOY = ROOT / "deploy"
FILES = sorted(path for path in DEPLOY.rglob("*") if path.suffix in (".yaml", ".cpu", ".gpu"))
TEXT = "\n".join(path.read_text() for path in FILES)
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
PASSWORDS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_PASSWORD")


def commands():
    yield from (service["command"] for service in COMPOSE.values() if service["image"].startswith("lncsift"))
    yield from map(json.loads, re.findall(r"^CMD (.*)", TEXT, re.MULTILINE))
    yield from map(yaml.safe_load, re.findall(r" args: (.*)", TEXT))


def test_every_command_parses():
    root, found = typer.main.get_command(build_app()), list(commands())
    assert len(found) == 10
    for name, *arguments in found:
        root.commands[name].make_context(name, arguments)


def test_every_setting_exists_and_is_documented():
    known = {f"LNCSIFT_{name.upper()}" for name in Settings.model_fields}
    assert {"LNCSIFT_DATABASE_URL"} < set(re.findall(r"LNCSIFT_\w+", TEXT)) <= known
    assert known <= set(re.findall(r"LNCSIFT_\w+", (ROOT / "docs" / "operations.md").read_text()))


def test_every_probe_and_metric_exists(embedded_bench):
    paths = set(re.findall(r"/(?:healthz|readyz|metrics)\b", TEXT))
    assert [httpx.get(embedded_bench.url + path).status_code for path in paths] == [200] * 3
    served = httpx.get(f"{embedded_bench.url}/metrics").text
    queried = set(re.findall(r"lncsift_\w+", TEXT))
    assert "lncsift_pending_chunks" in queried and all(f"\n{name} " in served for name in queried)
    assert f"containerPort: {DEFAULT_PORT}" in TEXT and COMPOSE["api"]["ports"][0].endswith(
        f":{DEFAULT_PORT}"
    )


def test_images_are_pinned_and_do_not_run_as_root():
    images = [
        *re.findall(r"^FROM (\S+)", TEXT, re.MULTILINE),
        *(service["image"] for service in COMPOSE.values()),
    ]
    assert all(re.search(r":\d+\.\d+", image) for image in images)
    assert set(re.findall(r"(?:lncsift(?:-gpu)?:|newTag: )(\d[\d.]+)", TEXT)) == {__version__}
    for name in ("Dockerfile.cpu", "Dockerfile.gpu"):
        text = (DEPLOY / name).read_text()
        assert re.search(r"^USER [1-9]", text, re.MULTILINE) and "--constraint" in text


def test_gpus_start_only_for_their_models_and_find_the_driver():
    _, gpus = yaml.safe_load_all((DEPLOY / "kubernetes" / "autoscaling.yaml").read_text())
    assert [each["metadata"]["query"] for each in gpus["spec"]["triggers"]] == ["max(lncsift_gpu_chunks)"]
    assert "LD_LIBRARY_PATH=/usr/local/nvidia/lib64" in (DEPLOY / "Dockerfile.gpu").read_text()


def test_no_password_has_a_default():
    uses = re.findall(r"\$\{(\w*PASSWORD)(..)", TEXT)
    assert set(uses) == {(name, ":?") for name in PASSWORDS}


def test_compose_accepts_the_stack_only_with_its_passwords():
    candidates = [
        command for command in (["docker", "compose"], ["docker-compose"]) if shutil.which(command[0])
    ]
    working = [
        each for each in candidates if not subprocess.run([*each, "version"], capture_output=True).returncode
    ]
    if not working:
        pytest.skip("needs `docker compose`, or docker-compose from conda-forge")
    command = [
        *working[0],
        "-f",
        DEPLOY / "compose.yaml",
        "--env-file",
        os.devnull,
        "--profile",
        "gpu",
        "config",
    ]
    path = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}

    assert b"set it in deploy/.env" in subprocess.run(command, env=path, capture_output=True).stderr
    config = subprocess.run(
        command, env=path | dict.fromkeys(PASSWORDS, "x"), capture_output=True, check=True
    )
    assert yaml.safe_load(config.stdout)["services"].keys() == COMPOSE.keys()


def test_kustomize_gives_every_pod_its_settings():
    if not shutil.which("kubectl"):
        pytest.skip("needs kubectl")
    built = subprocess.run(["kubectl", "kustomize", DEPLOY / "kubernetes"], capture_output=True, check=True)
    objects = {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(built.stdout)}
    pods = [
        each["spec"]["template"]["spec"]
        for (kind, _), each in objects.items()
        if kind in ("Deployment", "Job")
    ]
    assert len(pods) == 4
    for pod in pods:
        assert ("ConfigMap", pod["containers"][0]["envFrom"][0]["configMapRef"]["name"]) in objects
        assert pod["securityContext"]["runAsNonRoot"]
    for (kind, _), each in objects.items():
        assert kind != "ScaledObject" or ("Deployment", each["spec"]["scaleTargetRef"]["name"]) in objects


def test_each_image_is_built_once_and_before_it_is_used():
    builders = {service["image"]: name for name, service in COMPOSE.items() if "build" in service}
    assert len(builders) == sum("build" in service for service in COMPOSE.values())
    for name, service in COMPOSE.items():
        if service["image"].startswith("lncsift"):
            assert builders[service["image"]] in (name, *service["depends_on"])
            assert service["pull_policy"] == "never"


@pytest.mark.parametrize(
    "arguments", [["--version"], ["lncsift", "--version"], ["/bin/bash", "-uec", "lncsift --version"]]
)
def test_the_entrypoint_takes_a_command_of_lncsifts_or_a_shell(arguments):
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run([DEPLOY / "entrypoint.sh", *arguments], env=os.environ | path, capture_output=True)
    assert done.stdout.decode() == f"lncsift {__version__}\n"
