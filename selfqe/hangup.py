"""A closed terminal or a lost SSH connection stops a command as SIGTERM does."""

import os
import signal

_HANG_UP = getattr(signal, "SIGHUP", None)  # Windows has none


def ending_signals() -> list[signal.Signals]:
    """SIGTERM, and SIGHUP unless it is being ignored, as under `nohup`."""
    heeded = _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN
    return [signal.SIGTERM, *([_HANG_UP] if _HANG_UP and heeded else [])]


def leave_closed_terminal(number: int) -> None:
    """After a hang-up, send standard error to nowhere if the terminal is gone.

    Otherwise the next message would raise an error before the command had saved its progress.
    """
    if number == _HANG_UP:
        try:
            os.write(2, b"\n")
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
