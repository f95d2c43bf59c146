from textual.widgets import Static


async def test_a_widget_mounted_after_a_scroll_is_shown_though_a_place_was_looked_up_first(tui):
    async with tui.running():
        screen, widget = tui.app.main, Static("new")
        compositor = screen._compositor
        with tui.app.batch_update():  # so that the screen does not lay itself out meanwhile
            await screen.stage.mount(widget)
            await tui.until(lambda: screen._layout_required)
            compositor.reflow_visible(screen, screen.size)  # as a scroll does
            assert widget in compositor.full_map
            assert widget in compositor.reflow(screen, screen.size).shown
