"""`report.html`: one self-contained page, with no script, whose size does not depend on the job's."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lncsift.calling.labels import CUT, LABELS, MIN_LNCRNA_LENGTH
from lncsift.options import ROLES, Options
from lncsift.results.charts import COLOURS, Chart, charts
from lncsift.results.overview import Overview
from lncsift.results.summary import Summary


def render_report(
    summary: Summary,
    overview: Overview,
    comparisons: list[Chart],
    options: Options,
    provenance: dict[str, Any],
) -> str:
    return _template().render(
        provenance,
        summary=summary,
        overview=overview,
        charts=charts(overview),
        comparisons=comparisons,
        arguments=options.as_arguments(),
        inputs={role: provenance[role] for role in ROLES if provenance[role]},
        cut=CUT,
        labels=LABELS,
        colours=COLOURS,
        min_length=MIN_LNCRNA_LENGTH,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("lncsift.results"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "percent": "{:.1%}".format}
    return environment.get_template("report.html")
