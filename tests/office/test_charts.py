"""One description of a chart, written and read back."""

import random
from xml.etree.ElementTree import fromstring

from buddy.office.ooxml import charts
from buddy.office.ooxml.charts import Axis, Cells, Chart, Look, Plot, Series


def random_chart(chance):
    kind, count = chance.choice(["bar", "line", "area", "pie", "doughnut", "scatter"]), chance.randint(1, 5)
    labels = Cells("'a<b'!$A$2:$A$9", [f"{chance.choice('&<区')}{n}" for n in range(count)], count=count)
    series = [
        Series(
            Cells(f"S!B{n}", [*(chance.choice(["", "1.5"]) for _ in range(count - 1)), "2"], True, '0"%"', count),
            chance.choice([None, Cells(f"S!C{n}", ["=name"], count=1)]),
            chance.choice([None, labels]),
        )
        for n in range(chance.randint(1, 3))
    ]
    horizontal, stacked, labelled, legend, far = (chance.random() < 0.5 for _ in range(5))
    plot = Plot(kind, series, horizontal and kind == "bar", stacked and kind in ("bar", "line", "area"), labelled)
    axes = [Axis("Region"), Axis("", "0.0", far, chance.choice([None, 0, -2.5]), far)]
    return Chart([plot], chance.choice(["", "A & B", "two\nlines"]), [] if plot.is_round else axes, legend)


def test_a_chart_reads_back_as_it_was_described():
    for seed in range(200):
        chart, look = random_chart(random.Random(seed)), Look(("112233",) * (seed % 2))
        assert charts.read(fromstring(charts.write(chart, look))) == chart, seed
