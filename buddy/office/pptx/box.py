"""A rectangle on a slide."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """In points."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*((one.left, one.top, one.right, one.bottom) for one in boxes), strict=True)
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    def at(self, across: float, down: float) -> tuple[float, float]:
        """Return the point at these shares of the width and the height."""
        return self.left + across * self.width, self.top + down * self.height

    def below(self, taken: float) -> "Box":
        return self._replace(top=self.top + taken, height=self.height - taken)

    def beside(self, taken: float) -> "Box":
        return self._replace(left=self.left + taken, width=self.width - taken)

    def inset(self, across: float, down: float) -> "Box":
        return Box(self.left + across, self.top + down, self.width - 2 * across, self.height - 2 * down)

    def centred(self, width: float, height: float) -> "Box":
        return self.inset((self.width - width) / 2, (self.height - height) / 2)

    def fitted(self, width: float, height: float) -> "Box":
        """Return the largest box of these proportions in the middle of this one."""
        scale = min(self.width / (width or 1e-9), self.height / (height or 1e-9))
        return self.centred(width * scale, height * scale)

    def columns(self, count: int, gap: float) -> list["Box"]:
        width = (self.width - gap * (count - 1)) / count
        return [self._replace(left=self.left + number * (width + gap), width=width) for number in range(count)]

    def rows(self, count: int, gap: float) -> list["Box"]:
        height = (self.height - gap * (count - 1)) / count
        return [self._replace(top=self.top + number * (height + gap), height=height) for number in range(count)]

    def overlap(self, other: "Box") -> "Box | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top) if left <= right and top <= bottom else None

    def excess(self, outer: "Box") -> float:
        """Return how far this box sticks out of another, on its worst side."""
        return max(
            0, outer.left - self.left, outer.top - self.top, self.right - outer.right, self.bottom - outer.bottom
        )

    def mapped(self, old: "Box", new: "Box") -> "Box":
        """Return where this box goes when `old` is moved and stretched onto `new`."""
        across, down = new.width / old.width if old.width else 1, new.height / old.height if old.height else 1
        left, top = new.left + (self.left - old.left) * across, new.top + (self.top - old.top) * down
        return Box(left, top, self.width * across, self.height * down)
