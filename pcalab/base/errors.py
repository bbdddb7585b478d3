"""Errors and warnings, and the wording that they share."""

import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .messages import Message, join_messages
from .passwords import redact as redact


class _Redacted(Exception):
    """An error whose text never shows the secrets of a URI, wherever it is printed."""

    def __str__(self) -> str:
        return redact(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class UserError(_Redacted, ValueError):
    """A mistake in the config or the input. The message names the cause and the fix."""


class Failure(_Redacted, RuntimeError):
    """A fault that is not the user's mistake, and whose message is all there is to say."""


class AccessDenied(Failure):
    """An object store refused a request because of the credentials."""


class Skip(Exception):
    """Raised by an evaluator that does not apply to this data. The message says why."""


class PcalabWarning(UserWarning):
    """A result that stands, with something the user should know about it."""


_diverted: ContextVar[list[str] | None] = ContextVar("diverted", default=None)


def warn(message: str) -> None:
    """Warn the user. In a run, the warning is printed, logged and put in the report.

    Args:
        message: The text. Pass a `Message`, so that it can be translated and so that the folds do
            not repeat it.
    """
    if (messages := _diverted.get()) is not None:
        messages.append(message)
    else:
        warnings.warn(PcalabWarning(redact(message)), stacklevel=3)


@contextmanager
def diverted_warnings() -> Iterator[list[str]]:
    """Fill a list with what `warn` is told. This is safe in threads.

    Returns:
        A context manager that gives the list.
    """
    messages: list[str] = []
    token = _diverted.set(messages)
    try:
        yield messages
    finally:
        _diverted.reset(token)


@contextmanager
def collect_warnings(reword: Callable[[str], str] | None = None) -> Iterator[list[str]]:
    """Fill a list with the distinct warnings meant for users, in place of showing them.

    Each warning is passed through `reword` first, if that function is given.
    """
    messages: list[str] = []

    def keep(warning: Warning | str, category: type[Warning], *_: object) -> None:
        if not issubclass(category, UserWarning | RuntimeWarning):
            return
        # `str(warning)` would lose the id of a `Message`.
        text = warning.args[0] if isinstance(warning, PcalabWarning) else warning
        text = text if isinstance(text, str) else str(text)
        text = redact(reword(text) if reword else text)
        if text not in messages:
            messages.append(text)

    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = keep  # type: ignore[assignment]
        yield messages


def listing(names: Iterable[object], most: int = 8) -> str:
    """Return names on one line, such as "a, b and 3 more".

    Args:
        names: The names, or any values that `str` can show.
        most: The largest number of names to show.
    """
    items = list(names)
    shown = [_on_one_line(name) for name in items[:most]]
    # `join_messages` would drop an empty name.
    text = join_messages(shown, ", ") if all(shown) else ", ".join(shown)
    if len(items) <= most:
        return text
    return Message("listing.more", "{names} and {rest:,} more", names=text, rest=len(items) - most)


def _on_one_line(name: object) -> str:
    return name if isinstance(name, Message) else " ".join(str(name).splitlines())


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "2,000 rows".

    Args:
        count: The number.
        noun: The singular of a noun whose plural ends in an added "s".
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(what: str, name: object, choices: Iterable[str]) -> UserError:
    """Return the error for a name that is not among the choices, with the closest choice.

    Args:
        what: The kind of name, such as "solver".
        name: The name that the user gave.
        choices: The valid names.
    """
    valid = list(choices)
    close = difflib.get_close_matches(str(name), valid[:5000], n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return UserError(f"Unknown {what} {name!r}.{guess} Choices: {listing(valid, 40) or 'none'}.")


def describe(error: BaseException) -> str:
    """Return the text of any exception, in a form that is safe to print and to log."""
    plain = isinstance(error, UserError | Failure)
    return str(error) if plain else redact(f"{type(error).__name__}: {error}")
