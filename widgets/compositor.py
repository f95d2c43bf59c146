"""Makes a frame cost what changed in it. Textual also renders every neighbour of a changed widget, and all behind."""

from collections.abc import Iterator

from textual._compositor import Compositor, CompositorMap, ReflowResult
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget


class PartialCompositor(Compositor):
    def __init__(self) -> None:
        super().__init__()
        self._laid_out: CompositorMap = {}

    def reflow(self, parent: Widget, size: Size) -> ReflowResult:
        """Lay the widgets out, and tell which have been shown or resized since the last layout.

        After a scroll, asking for any widget's place makes Textual renew the map that it compares with. A widget that
        has just been mounted would then not count as new, and would never be told its size."""
        self._full_map = self._laid_out
        result = super().reflow(parent, size)
        self._laid_out = self._full_map
        return result

    def _get_renders(self, crop: Region | None = None) -> Iterator[tuple[Region, Region, list[Strip]]]:
        crop = crop or self.size.region
        for widget, (region, clip) in self.visible_widgets.items():  # front to back
            shown = region.intersection(clip)
            if shown.area and shown.overlaps(crop):
                yield region, clip, widget.render_lines(shown.translate(-region.offset))
                if shown.contains_region(crop):
                    return
