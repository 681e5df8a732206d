"""The shades of a club's colour. Whatever the colour, text stays readable, in the light and the dark theme."""

import colorsys

USUAL_COLOUR = "#2f5bd8"
READABLE = 4.5  # the contrast that WCAG 2 asks of text, at level AA
_IN_THE_DARK = 6  # where the least that is readable looks dim
_WHITE, _BLACK = "#ffffff", "#000000"
# Of each theme in base.css: a card, and of its grey backgrounds the one that is nearest to the text.
_LIGHT_CARD, _LIGHT_GREY = _WHITE, "#f0f2f5"
_DARK_CARD, _DARK_GREY = "#171b23", "#20252f"


def style_for(colour: str) -> str:
    """CSS that goes after the style sheet's own colours."""
    light = _accents(colour, _mixed(colour, _LIGHT_CARD, 0.09), _LIGHT_GREY, step=-0.01, least=READABLE)
    dark = _accents(colour, _mixed(colour, _DARK_CARD, 0.14), _DARK_GREY, step=0.01, least=_IN_THE_DARK)
    return (
        f":root {{ --club: {colour}; --on-club: {ink_on(colour)}; {light} }}\n"
        f"@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"
    )


def ink_on(colour: str) -> str:
    """White, or else black. One of the two is readable on any colour."""
    return _WHITE if contrast(_WHITE, colour) >= READABLE else _BLACK


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted([_luminance(one), _luminance(other)])
    return (lighter + 0.05) / (darker + 0.05)


def _accents(colour: str, wash: str, grey: str, *, step: float, least: float) -> str:
    """The colour is made lighter or darker, a `step` at a time, until it can be read on both backgrounds."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
    while min(contrast(colour, wash), contrast(colour, grey)) < least:
        lightness = min(max(lightness + step, 0), 1)
        colour = _written(*colorsys.hls_to_rgb(hue, lightness, saturation))
    return f"--accent: {colour}; --accent-wash: {wash};"


def _mixed(colour: str, background: str, part: float) -> str:
    pairs = zip(_channels(colour), _channels(background), strict=True)
    return _written(*(part * own + (1 - part) * behind for own, behind in pairs))


def _luminance(colour: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(colour: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour[1:])]


def _written(*channels: float) -> str:
    return "#" + bytes(round(channel * 255) for channel in channels).hex()
