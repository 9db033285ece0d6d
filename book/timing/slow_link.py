"""A slow cable between two private networks on one Linux machine. It carries real packets."""

import fcntl
import os
import queue
import struct
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

NEW_TUNNEL, BARE_PACKETS = 0x400454CA, 0x1001  # TUNSETIFF, and IFF_TUN | IFF_NO_PI
NAME, ADDRESSES = "cable", ("10.0.0.1", "10.0.0.2")


def behind_cable(command: Sequence[str], end: int) -> list[str]:
    """The command in its own network. To be plugged in, it prints a line and reads one."""
    address = f"ip address add {ADDRESSES[end]}/24 dev {NAME}"
    up = f"ip link set lo up && ip link set {NAME} mtu 65000 txqueuelen 5000 up"
    script = f'echo && read line && {address} && {up} && exec "$@"'
    return ["unshare", "--net", "sh", "-c", script, "sh", *command]


def carry(source: int, target: int, delay: float, bits_a_second: float) -> None:
    travelling: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def deliver() -> None:
        while True:
            due, packet = travelling.get()
            time.sleep(max(0, due - time.monotonic()))
            with suppress(OSError):  # The other end is not up yet, and the packet is lost.
                os.write(target, packet)

    threading.Thread(target=deliver, daemon=True).start()
    free = 0.0  # when the cable has taken the last packet in
    with suppress(OSError):  # Its network has ended.
        while packet := os.read(source, 65536):
            free = max(free, time.monotonic()) + 8 * len(packet) / bits_a_second
            travelling.put((free + delay, packet))


@contextmanager
def cable(ends: Sequence[subprocess.Popen], delay: float, bits_a_second: float) -> Iterator[None]:
    """Join two processes that were started `behind_cable`. The delay is one way, in seconds."""
    tunnels = [os.open("/dev/net/tun", os.O_RDWR) for _ in ends]
    for tunnel, process in zip(tunnels, ends):
        fcntl.ioctl(tunnel, NEW_TUNNEL, struct.pack("16sH22x", NAME.encode(), BARE_PACKETS))
        process.stdout.readline()
        subprocess.run(["ip", "link", "set", NAME, "netns", str(process.pid)], check=True)
        print(file=process.stdin, flush=True)
    for pair in (tunnels, tunnels[::-1]):
        threading.Thread(target=carry, args=[*pair, delay, bits_a_second], daemon=True).start()
    yield
    for tunnel in tunnels:
        os.close(tunnel)
