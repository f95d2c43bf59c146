"""A new PDF from Markdown."""

from reportlab import rl_config

rl_config.useA85 = 0  # which makes every stream a quarter larger, only so that it is printable text
