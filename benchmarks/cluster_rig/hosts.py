"""Test hosts: network namespaces on one bridge. They reach each other and nothing else, and need root on Linux."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Host:
    """One namespace, whose only link is `eth0`."""

    namespace: str
    address: str

    def start(self, *command: object, **options) -> subprocess.Popen:
        return subprocess.Popen(["ip", "netns", "exec", self.namespace, *map(str, command)], **options)

    def set_link(self, state: str) -> None:
        """Take the host off the network with "down", and put it back with "up"."""
        _ip(f"-n {self.namespace} link set eth0 {state}")


@contextmanager
def network(*names: str) -> Iterator[dict[str, Host]]:
    """Make a host of each name, and remove them all afterwards."""
    with ExitStack() as made:

        def namespace(name: str) -> str:
            _ip(f"netns add {(name := f'tonewright-{os.getpid()}-{name}')}")
            made.callback(_ip, f"netns delete {name}")
            return name

        switch, hosts = namespace("switch"), {}
        _ip(f"-n {switch} link add name bridge0 up type bridge")
        for number, name in enumerate(names, 1):
            host = hosts[name] = Host(namespace(name), f"10.77.0.{number}")
            _ip(f"-n {switch} link add name port{number} type veth peer name eth0 netns {host.namespace}")
            _ip(f"-n {switch} link set port{number} master bridge0 up")
            _ip(f"-n {host.namespace} address add {host.address}/24 dev eth0")
            _ip(f"-n {host.namespace} link set lo up")
            host.set_link("up")
        yield hosts


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)
