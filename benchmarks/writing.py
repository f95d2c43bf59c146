"""Whether the time to make a document grows in line with its length. Exits 1 if it grows much faster.

Run: python -m benchmarks.writing"""

import sys
import time
from functools import partial

from buddy.office import create
from buddy.office.xlsx.create import write

SECTION = """## 第 {0} 节

收入增长 **12%**, as [the report](https://example.test/{0}) shows.

1. 北区领先
2. The south recovered

| 区域 | Amount |
|---|---|
| 北区 | {0} |

"""
GROWTH, BUDGET = 4, 6
# What makes it, the text that is repeated, and how often in the shorter document.
KINDS = {
    "docx": (partial(create, "docx", files={}), SECTION, 400),
    "pptx": (partial(create, "pptx", files={}), SECTION, 75),
    "pdf": (partial(create, "pdf", files={}), SECTION, 200),
    "xlsx": (write, "北区,{0},2026-03-01\n", 5000),
}


def seconds(writer, piece: str, count: int) -> float:
    text = "".join(piece.format(number) for number in range(count))
    began = time.process_time()
    writer(text)
    return time.process_time() - began


def main() -> int:
    ratios = []
    for name, (writer, piece, count) in KINDS.items():
        seconds(writer, piece, 1)  # loads the libraries
        short, long = seconds(writer, piece, count), seconds(writer, piece, count * GROWTH)
        ratios.append(long / short)
        print(f"{name:5} {count:5,} in {short:.2f} s, {count * GROWTH:6,} in {long:.2f} s: {ratios[-1]:.1f} times")
    return int(max(ratios) > BUDGET)


if __name__ == "__main__":
    sys.exit(main())
