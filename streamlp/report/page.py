"""Filling in templates."""

from functools import cache
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from streamlp import __version__
from streamlp.evaluation.results import title
from streamlp.utils.formatting import counted, figure, percent, printable, share


@cache
def stylesheet() -> Markup:
    """The CSS of every page."""
    return Markup(resources.files(__package__).joinpath("style.css").read_text("utf-8"))


_ENVIRONMENT = Environment(
    loader=PackageLoader("streamlp.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals.update(stylesheet=stylesheet, version=__version__)
_ENVIRONMENT.filters.update(
    {each.__name__: each for each in (counted, figure, percent, printable, share)},
    thousands="{:,}".format,
    metric_title=title,
)


def render(template: str, **values: Any) -> Markup:
    """A template of streamlp/report/templates, with every value escaped unless it is `Markup`."""
    return Markup(_ENVIRONMENT.get_template(template).render(values))
