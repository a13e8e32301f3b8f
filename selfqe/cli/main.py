"""The `selfqe` command. A command's module is imported only when it is the one to run."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from selfqe import __version__
from selfqe.errors import Interrupted, SelfQEError, describe
from selfqe.extras import naming_missing_extras
from selfqe.hangup import ending_signals, leave_closed_terminal

COMMANDS = {
    "score": "score translations and flag their bad words",
    "check": "run the exact checks alone, without a model",
    "apply": "write a reviewer's decisions back into the file that was reviewed",
    "adapt": "make a model for your own texts from a translation memory, without labels",
    "calibrate": "find out, from post-edits or labels, what a reviewer can skip",
    "serve": "score over HTTP, for other programs",
    "train": "train a model (Hydra overrides)",
    "distil": "go from a corpus to a fast one-pass model (Hydra overrides)",
    "evaluate": "tune on dev and report on test (Hydra overrides)",
    "prepare": "download and tokenise what a job will need (Hydra overrides)",
    "search": "search for hyperparameters, and blend the best models (Hydra overrides)",
    "metrics": "measure WMT-style prediction files against labels",
    "compare": "test whether two systems differ",
    "report": "tabulate and plot a sweep",
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="selfqe",
        description="Says how good a translation is, and which words are wrong, without a "
        "reference.",
        epilog="commands:\n" + "\n".join(f"  {name:10} {text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"selfqe {__version__}")
    parser.add_argument(
        "command", choices=COMMANDS, metavar="COMMAND", help="see `selfqe COMMAND --help`"
    )
    _run(parser.parse_args(arguments[:1]).command, arguments[1:])


def _run(command: str, arguments: Sequence[str]) -> None:
    from selfqe.process import set_up_process

    set_up_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale's encoding may lack a user's letters
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A signal raises an exception, so that half-written files are removed on the way out.
    before = {number: signal.signal(number, _interrupt) for number in ending_signals()}
    try:
        with naming_missing_extras():
            import_module(f"selfqe.cli.{command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (SelfQEError, OSError) as error:
        print(f"selfqe: {describe(error)}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        raise Interrupted(signal.SIGINT) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _interrupt(number: int, frame: Any) -> NoReturn:
    leave_closed_terminal(number)
    raise Interrupted(number)
