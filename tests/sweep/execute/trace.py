"""What commands and all their descendants do on the network, as strace sees it."""

import re

CALLS = "connect,sendto,sendmsg,sendmmsg,listen"
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
DNS_PORT = 53
DESTINATION = re.compile(r'_port=htons\((\d+)\),[^"]*inet_(?:addr|pton)\([^"]*"([^"]+)"')
# A socket that listens without having been bound shows no address, and takes the wildcard.
LISTENER = re.compile(r"listen\(\d+<TCP(?:v6)?:\[(?:\[?(.+?)\]?:)?\d+\]>")


class Trace:
    def __init__(self, folder):
        self._file = folder / "trace"
        options = f"--follow-forks --seccomp-bpf -yy --trace={CALLS} --output-append-mode"
        self.command = ["strace", *options.split(), "--output", self._file]

    def contacted(self):
        """Hosts and ports, by TCP or UDP, whether or not the attempt succeeded."""
        return {(host, int(port)) for port, host in DESTINATION.findall(self._file.read_text())}

    def listening(self):
        return set(LISTENER.findall(self._file.read_text()))

    def assert_stayed_on_loopback(self):
        assert self.contacted() and self.listening()
        hosts, ports = zip(*self.contacted(), strict=True)
        assert {*hosts, *self.listening()} <= LOOPBACK, (self.contacted(), self.listening())
        # A resolver on loopback would pass the question on.
        assert DNS_PORT not in ports and "io.systemd.Resolve" not in self._file.read_text()
