"""Arguments that name one of a few options."""

from typing import TypeVar, get_args

from primitives import InputError

T = TypeVar("T", bound=str)


def choice(value: T, options: object, what: str) -> T:
    """`value`, if the Literal type `options` has it."""
    if value not in get_args(options):
        raise InputError(f"unknown {what} {value!r}: choose {' or '.join(get_args(options))}")
    return value
