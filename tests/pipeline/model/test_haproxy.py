"""config/haproxy.example.cfg on a real HAProxy, in front of two llama.cpp servers."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from pipeline.inquiry import inquiry_from_text
from tests.support.programs import example, program, running
from tests.support.servers import free_port, wait_for_port
from tests.support.shop import ROOT

GGUF = ROOT / ".cache/smollm2-135m.gguf"


def metric(port, name):
    with build_opener(ProxyHandler({})).open(
        f"http://127.0.0.1:{port}/metrics", timeout=120
    ) as page:
        return float(re.search(rf"^llamacpp:{name} (\S+)", page.read().decode(), re.M)[1])


def port_with(name, ports, least=1):
    for _ in range(2400):
        for port in ports:
            with suppress(OSError):
                if metric(port, name) >= least:
                    return port
        time.sleep(0.025)
    raise AssertionError(f"no server has {name}")


@pytest.fixture
def balanced(home):
    """HAProxy's URL, and the servers by their ports."""
    haproxy, llama = program("haproxy"), program("llama-server")
    if not GGUF.exists():
        pytest.skip("no test model; run `make models`")
    front, first, second = free_port(), free_port(), free_port()
    ports = {"127.0.0.1:8090": front, "10.0.0.21:8081": first, "10.0.0.22:8081": second}
    config = example("haproxy.example.cfg", {k: f"127.0.0.1:{v}" for k, v in ports.items()})
    (home / "haproxy.cfg").write_text(config)
    command = llama, "-m", GGUF, "-t", 1, "-c", 2048, "--metrics", "--host", "127.0.0.1", "--port"
    with ExitStack() as stack:
        servers = {
            port: stack.enter_context(running(*command, port, stderr=subprocess.DEVNULL))
            for port in (first, second)
        }
        for port in servers:
            port_with("requests_processing", [port], least=0)  # the model is loaded
        stack.enter_context(running(haproxy, "-db", "-f", home / "haproxy.cfg"))
        wait_for_port(front)
        yield f"http://127.0.0.1:{front}", servers


def test_both_servers_work_and_one_that_dies_in_a_request_costs_no_rewrite(balanced, make_pipeline):
    def is_answered():
        outcome = pipeline.decide(inquiry_from_text("i cant find my reciept", {}))
        return outcome.reasons in (("REWRITTEN",), ("REWRITE_REFUSED",))

    url, servers = balanced
    pipeline = make_pipeline(model={"url": url, "name": "any", "rewrite": "always", "timeout": 300})
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda _: is_answered(), range(2)))
        assert all(metric(port, "tokens_predicted_total") for port in servers)
        under_way = pool.submit(is_answered)
        servers[port_with("requests_processing", servers)].kill()
        assert under_way.result()
    assert is_answered()
    assert is_answered()
