"""The command line. Each command is a module with `arguments(parser)` and `main(arguments)`."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from ..base.errors import Failure, UserError, unknown
from ..base.passwords import MASK, redact, secrets_in
from ..base.streams import reopen_closed_streams, safe_printing
from ..config.request import Parser

COMMANDS = {
    "run": "run one PCA, or sweep over options with -m",
    "sweep": "run a shipped sweep or your own YAML file",
    "compare": "show logged runs side by side",
    "rerun": "repeat a logged run, and say what changed",
    "report": "write the HTML report of a logged run",
    "plot": "draw a run's figure as PDF, SVG or PNG",
    "transform": "apply a saved model to new rows",
    "export": "write a saved model as ONNX",
    "similar": "find the nearest rows or images to a query",
    "ui": "open runs in the MLflow UI: all, a data set, a sweep or one",
    "plugins": "list the plugins with their options",
}

USAGE = """usage: pcalab COMMAND [ARGUMENTS]

An experiment lab for principal component analysis.

commands:
{commands}

examples:
  pcalab run solver=svd
  pcalab run measurements.csv data.label=species k=2
  pcalab run -m solver=eig,svd,randomized k=2,8

`pcalab COMMAND --help` says more, and `pcalab run --cfg job` shows every key."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, handled as Ctrl-C is."""


def _terminate(*_: object) -> None:
    raise Terminated


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    with safe_printing() as stdout:
        status = _status_of(words)
        stdout.flush()
        if stdout.fault:
            print(
                f"Error: Printing failed ({stdout.fault}). Files and runs are kept.",
                file=sys.stderr,
            )
            return status or 1
    return status


def _status_of(words: list[str]) -> int:
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        return _dispatch(list(words))
    except (UserError, Failure, OSError, MemoryError) as error:
        print(f"Error: {_without_passwords(error, words)}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    except KeyboardInterrupt as stop:
        kept = " Finished runs are kept; --resume goes on with a sweep."
        print(
            f"\nStopped.{kept if _command_in(words) in ('run', 'sweep') else ''}", file=sys.stderr
        )
        return 143 if isinstance(stop, Terminated) else 130
    finally:
        signal.signal(signal.SIGTERM, previous)


def _without_passwords(error: Exception, words: Sequence[str]) -> str:
    """In a sentence, it is not plain where a password with a space ends. In a word, it is."""
    plain = isinstance(error, UserError | Failure)
    message = Exception.__str__(error) if plain else f"{type(error).__name__}: {error}"
    for word in words:
        for secret in secrets_in(word):
            if " " in secret:
                message = message.replace(secret, MASK)
    return redact(message)


def console() -> int:
    """The `pcalab` program."""
    # Importing MLflow and scikit-learn makes a million lasting objects. Looking through them
    # for garbage again and again, and once more on exit, is a fifth of a short run.
    gc.set_threshold(500_000, 2, 10)
    reopen_closed_streams()
    words = sys.argv[1:]
    logs = len(words) > (words[:1] == ["sweep"]) and words[0] in ("run", "sweep")
    if logs and not {"-h", "--help", "-c", "--cfg"} & set(words):
        from ..tracking.background import helper_process

        with helper_process():
            status = main()
    else:
        status = main()
    gc.freeze()
    return status


def _command_in(words: Sequence[str]) -> str | None:
    return next((word for word in words if word in COMMANDS), None)


def _dispatch(words: list[str]) -> int:
    if words == ["--version"]:
        print(f"pcalab {import_module('pcalab').__version__}")
        return 0
    name = _command_in(words)
    if not words or (name is None and words[0] in ("-h", "--help", "help")):
        lines = [f"  {command:<10} {summary}" for command, summary in COMMANDS.items()]
        print(USAGE.format(commands="\n".join(lines)))
        return 0
    if name is None or not (words[0] == name or words[0].startswith("-")):
        raise unknown("command", words[0], COMMANDS)
    words.remove(name)
    command = import_module(f"pcalab.cli.{name}")
    parser = Parser(prog=f"pcalab {name}", description=command.__doc__, allow_abbrev=False)
    command.arguments(parser)
    return command.main(parser.parse_intermixed_args(words))
