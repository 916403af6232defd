"""Filling in templates."""

from functools import cache
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from streamlp import __version__
from streamlp.utils import formatting


@cache
def stylesheet() -> Markup:
    """The CSS of every page."""
    return Markup(resources.files(__package__).joinpath("style.css").read_text("utf-8"))


def render(template: str, **values: Any) -> Markup:
    """A template of streamlp/report/templates, with every value escaped unless it is `Markup`."""
    return Markup(_environment().get_template(template).render(values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("streamlp.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(stylesheet=stylesheet(), version=__version__)
    environment.filters.update(
        printable=formatting.printable,
        figure=formatting.figure,
        percent=formatting.percent,
        thousands="{:,}".format,
    )
    return environment
