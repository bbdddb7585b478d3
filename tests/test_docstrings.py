"""Every public function and class documents its parameters and its result."""

import dataclasses
import inspect
import re
from functools import cached_property
from importlib import import_module

import pytest

import pcalab
import pcalab.testing

MODULES = ["pcalab", "pcalab.api"]
MODULES += [f"pcalab.api.{name}" for name in ("commands", "export", "outputs", "tracking")]


def public_names():
    found = {"check_plugin": pcalab.testing.check_plugin}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            is_code = inspect.isclass(thing) or inspect.isfunction(thing)
            if is_code and thing.__module__.startswith("pcalab"):
                found[name] = thing
    return found


def own_docstring(thing):
    text = inspect.getdoc(thing) or ""
    # A dataclass or a named tuple without a docstring gets its signature as one.
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def lacking_in(text, names):
    return [name for name in names if not re.search(rf"(?m)^\s*\**(\w+, )*{name}\b[\w, ]*:", text)]


def faults_of_function(function):
    text = own_docstring(function)
    signature = inspect.signature(function)
    faults = lacking_in(
        text, [name for name in signature.parameters if name not in ("self", "cls")]
    )
    gives_a_result = signature.return_annotation not in (None, "None")
    if gives_a_result and not re.search(r"(?m)^\s*(Returns?|Yields?)\b", text):
        faults.append("its result")
    return faults if text else ["a docstring"]


def faults_of_class(cls):
    text = own_docstring(cls)
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    elif "__init__" in vars(cls):
        names = list(inspect.signature(cls).parameters)
    else:
        names = getattr(cls, "_fields", [])
    public = [name for name in names if not name.startswith("_")]
    is_made_by_the_host = "Only pcalab makes" in " ".join(text.split())
    if is_made_by_the_host and not dataclasses.is_dataclass(cls):
        public = []
    yield cls.__name__, lacking_in(text, public) if text else ["a docstring"]
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            yield name, [] if member.__doc__ else ["a docstring"]
        elif inspect.isfunction(function):
            yield name, faults_of_function(getattr(cls, name))


@pytest.mark.parametrize("name", public_names())
def test_a_public_name_is_documented(name):
    thing = public_names()[name]
    faults = (
        faults_of_class(thing) if inspect.isclass(thing) else [(name, faults_of_function(thing))]
    )
    assert {member: lacking for member, lacking in faults if lacking} == {}
