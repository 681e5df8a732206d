"""The style sheets, the icon and the script. Their addresses carry a digest, so a browser may keep them for good."""

from hashlib import sha256
from pathlib import Path

_FOLDER = Path(__file__).with_name("static")
STYLE = b"\n".join((_FOLDER / f"{name}.css").read_bytes() for name in ("base", "parts", "charts", "club"))
ICON = (_FOLDER / "icon.svg").read_bytes()
SCRIPT = (_FOLDER / "club.js").read_bytes()
VERSION = sha256(STYLE + ICON + SCRIPT).hexdigest()[:12]
