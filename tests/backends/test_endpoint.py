"""Requests to a server that limits, hangs, drips or sends garbage."""

import gzip
import itertools
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import httpx2
import pytest
from llm.test_chat import GOOD, REQUEST, answer_in_turn, llm
from support.raw import OK, Dripping, raw_server
from support.standin import Raw, completion

from tonewright.backends import bounded_http
from tonewright.backends.providers import PROVIDERS
from tonewright.backends.retries import retry_after
from tonewright.errors import BackendDown, BadInput, BadOutput, StoppedShort

SOON = {"retry-after-ms": "1"}


def whole(body, headers=b""):
    return [OK + headers + b"Content-Length: %d\r\n\r\n" % len(body), body]


def test_retry_after_is_honoured(server):
    answer_in_turn(server, Raw(429, headers={"Retry-After": "1.2"}))
    started = time.monotonic()
    assert llm(server).complete(REQUEST).reply == GOOD
    assert time.monotonic() - started >= 1.2


def test_retry_after_is_read_in_each_form():
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert {retry_after({"retry-after": value}) for value in ("soon", "-1", "nan", "inf", formatdate(0))} == {None}


def test_a_long_wait_stops_the_run_at_once(server):
    answer_in_turn(server, Raw(503, headers={"Retry-After": "3600"}))
    with pytest.raises(BackendDown, match="wait of 3600 s"):
        llm(server).complete(REQUEST)


@pytest.mark.parametrize("status", [401, 402, 403, 404])
def test_an_account_or_address_fault_is_fatal_at_once_and_hides_the_key(server, status, monkeypatch):
    monkeypatch.setenv("KEY", "sk-secret")
    server.on_chat = lambda request, reply: Raw(status, b"wrong key sk-secret")
    with pytest.raises(BackendDown, match=rf"answered {status}: wrong key \[key\]") as fault:
        llm(server, api_key_env="KEY").complete(REQUEST)
    assert server.calls()["llm"] == 1
    assert fault.value.__context__ is None


def test_a_rate_limit_stops_the_run_only_when_nothing_gets_through(server):
    writer = llm(server, retries=2)
    refusals = iter(range(6))

    def serve_another_instead(request, reply):
        if request["messages"] == REQUEST.messages and next(refusals, None) is not None:
            writer.complete(type(REQUEST)([{"role": "user", "content": "Another."}], REQUEST.shape, 1))
            return Raw(429, headers=SOON)
        return GOOD

    server.on_chat = serve_another_instead
    assert writer.complete(REQUEST).reply == GOOD

    server.calls()
    server.on_chat = lambda request, reply: Raw(429, headers=SOON)
    with pytest.raises(BackendDown, match="requests_per_minute"):
        writer.complete(REQUEST)
    assert server.calls()["llm"] == 3


def test_requests_per_minute_counts_every_kind_of_retry(server):
    answer_in_turn(server, Raw(500, headers=SOON), Raw(429, headers=SOON), completion(" "), completion(" "))
    writer = llm(server, requests_per_minute=300)
    started = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(writer.complete, [REQUEST] * 2))
    assert server.calls()["llm"] == 6
    assert time.monotonic() - started >= 5 * 0.2


@pytest.mark.parametrize("settings", [{"requests_per_minute": 0.001}, {}], ids=["for its turn", "to retry"])
def test_a_stopped_run_ends_a_wait_and_sends_nothing_more(server, settings):
    writer = llm(server, **settings)

    def stop_meanwhile(request, reply):
        threading.Timer(0.1, writer.pace.halt).start()
        return completion(" ") if settings else Raw(429, headers={"Retry-After": "100"})

    server.on_chat = stop_meanwhile
    with pytest.raises(StoppedShort, match="stopped the run"):
        writer.complete(REQUEST)
    assert server.calls()["llm"] == 1


def test_a_hanging_server_times_out(server):
    server.delay["llm"] = 1
    with pytest.raises(BadOutput, match="timeout"):
        llm(server, timeout=0.2, retries=0).complete(REQUEST)


@pytest.mark.parametrize("opening", [OK + b"Content-Length: 999999\r\n\r\n", OK + b"Note: "], ids=["body", "headers"])
def test_a_dripping_server_times_out_even_on_a_kept_connection(opening):
    with raw_server(whole(completion(GOOD).body), Dripping(opening)) as server:
        writer = llm(server, timeout=2, retries=0)
        assert writer.complete(REQUEST).reply == GOOD
        with pytest.raises(BadOutput, match="`timeout` of 2 s"):
            writer.complete(REQUEST)


def test_a_packed_reply_is_read():
    with raw_server(whole(gzip.compress(completion(GOOD).body), b"Content-Encoding: gzip\r\n")) as server:
        assert llm(server).complete(REQUEST).reply == GOOD


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        (itertools.chain([OK + b"\r\n"], itertools.repeat(b" " * 65536)), "over 8 MB"),
        (whole(gzip.compress(b" " * 9_000_000), b"Content-Encoding: gzip\r\n"), "over 8 MB"),
        (whole(b"not packed", b"Content-Encoding: gzip\r\n"), "garbled"),
        ([b"\x00\xffnot HTTP\r\n\r\n"], "garbled"),
        ([OK + b"Content-Length: 99\r\n\r\n{"], "dropped the connection"),
        (whole(b"<html>Sign in to the network</html>"), "outside the protocol"),
        (whole(bytes(range(256))), "outside the protocol"),
        (whole(b"[" * 100_000), "outside the protocol"),
        (whole(json.dumps(GOOD).encode()[:-1]), "outside the protocol"),
    ],
    ids=["endless", "bomb", "bad gzip", "no HTTP", "cut", "page", "bytes", "deep", "half"],
)
def test_garbage_fails_only_its_request(pieces, message):
    with raw_server(pieces) as server, pytest.raises(BadOutput, match=message):
        llm(server, retries=0).complete(REQUEST)


@pytest.fixture
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.usefixtures("no_proxies")
def test_a_proxy_is_used_for_other_hosts_and_never_for_loopback(server, monkeypatch):
    through_proxy = GOOD | {next(iter(GOOD)): "It came through the proxy."}
    with raw_server(whole(completion(through_proxy).body)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        answer_in_turn(server)
        assert llm(server).complete(REQUEST).reply == GOOD
        assert llm(server, base_url="http://models.invalid/v1").complete(REQUEST).reply == through_proxy


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize(("name", "value"), [("ALL_PROXY", "socks://127.0.0.1:1"), ("SSL_CERT_FILE", "none.pem")])
def test_an_unusable_network_setting_is_named(server, monkeypatch, name, value):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv(name, value)
    monkeypatch.setattr(bounded_http, "_certificates", httpx2.create_ssl_context)
    with pytest.raises(BadInput, match=name):
        llm(server, base_url="http://models.invalid/v1").complete(REQUEST)


def moved(status, url):
    return [b"HTTP/1.1 %d Moved\r\nLocation: %s\r\nContent-Length: 0\r\n\r\n" % (status, url.encode())]


def test_a_request_is_sent_again_only_to_the_same_origin(server):
    with raw_server(moved(307, "/v2/chat"), whole(completion(GOOD).body)) as first:
        assert llm(first).complete(REQUEST).reply == GOOD
    with raw_server(moved(307, f"{server.url}/chat/completions")) as first, pytest.raises(BadOutput, match="307"):
        llm(first).complete(REQUEST)
    assert server.calls()["llm"] == 0


def test_a_download_from_another_origin_carries_no_key(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "Azure", replace(PROVIDERS["Azure"], domain="127.0.0.1"))
    monkeypatch.setenv("KEY", "sk-secret")
    with raw_server(whole(completion(GOOD).body)) as store, raw_server(moved(303, store.url)) as first:
        assert llm(first, api_key_env="KEY").complete(REQUEST).reply == GOOD
    assert (first.heads[0].count(b"sk-secret"), store.heads[0].count(b"sk-secret")) == (2, 0)
