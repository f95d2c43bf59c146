"""Draws Buddy's icon, a page with a tick, and the wizard's banner. Usage: pictures.py ICON BANNER"""

import sys

from PIL import Image, ImageDraw

BLUE = "#2f6fd0"

image = Image.new("RGBA", (1024, 1024))
draw = ImageDraw.Draw(image)
draw.rounded_rectangle((32, 32, 992, 992), 200, fill=BLUE)
draw.polygon([(272, 192), (608, 192), (752, 336), (752, 832), (272, 832)], fill="white")
draw.line([(372, 548), (476, 652), (656, 440)], fill=BLUE, width=84, joint="curve")
image.save(sys.argv[1], sizes=[(side, side) for side in (16, 24, 32, 48, 256)])

banner = Image.new("RGB", (492, 942), BLUE)  # three times the usual size, for dense screens
icon = image.resize((384, 384))
banner.paste(icon, (54, 160), icon)
banner.save(sys.argv[2])
