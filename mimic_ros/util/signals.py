"""The signals that ask a process of ours to stop."""

import signal


def stop_signals() -> list[int]:
    """`nohup` is honoured. A script's `&` ignores SIGINT, yet scripts stop ROS nodes with it."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
