"""What `chart` and `edit_chart` can say of a chart, in every format."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.paint import Paint
from buddy.office.ooxml.text.operations import Text
from buddy.office.ooxml.text.wording import in_words
from buddy.office.operation import Operation

Found = TypeVar("Found")
Kind = Literal["column", "bar", "line", "area", "pie", "doughnut", "scatter", "radar"]
Title = Annotated[Text, Field(max_length=255)]
Figure = Annotated[float, Field(allow_inf_nan=False)]
Centimetres = Annotated[float, Field(ge=1, le=200)]
Labels = bool | Literal["value", "named"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SeriesOptions(_Part):
    kind: Kind | None = None
    axis: Literal["primary", "secondary"] | None = None
    color: Paint | None = None
    labels: Labels | None = None
    number_format: Title | None = None
    markers: bool | None = None
    smooth: bool | None = None
    trendline: bool | None = None


class AxisOptions(_Part):
    title: Title | None = None
    min: Figure | Literal["auto"] | None = None
    max: Figure | Literal["auto"] | None = None
    step: Annotated[Figure, Field(gt=0)] | Literal["auto"] | None = None
    number_format: Title | None = None
    gridlines: bool | None = None
    hidden: bool | None = None


class ChartOptions(Operation):
    """A guide explains these once, for both operations."""

    kind: Kind | None = None
    title: Title | None = None
    stacked: bool | Literal["percent"] | None = None
    labels: Labels | None = None
    number_format: Title | None = None
    legend: Literal["bottom", "top", "left", "right", "none"] | None = None
    colors: list[Paint] | None = Field(default=None, min_length=1, max_length=255)
    size: float | None = Field(default=None, ge=4, le=72)
    series: dict[str, SeriesOptions] = Field(default_factory=dict)
    x_axis: AxisOptions | None = None
    y_axis: AxisOptions | None = None
    y2_axis: AxisOptions | None = None

    def named(self) -> dict[str, object]:
        """Return the options that the edit gives, with those of a series or an axis in words."""
        given = self.model_dump(include=self.model_fields_set & ChartOptions.model_fields.keys(), exclude_none=True)
        given |= {f"“{name}”": own for name, own in given.pop("series", {}).items()}
        return {name: f"({in_words(one)})" if isinstance(one, dict) else one for name, one in given.items()}


COMMON = (*Operation.common, *ChartOptions.model_fields)


def chosen(found: list[Found], number: int | None, where: str) -> Found:
    """Return the chart of this number. An only chart needs none."""
    if len(found) == 1 and number is None:
        return found[0]
    if number is None or number > len(found):
        advice = " Give one's number as chart: read_file with formats shows them." * bool(found)
        raise DocumentError(f"{where} has {len(found)} chart(s).{advice}", "bad_arguments")
    return found[number - 1]
