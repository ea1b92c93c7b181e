"""Light and dark colours. Widgets that paint themselves read `colors()` each time they do."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from ada_gui.core.resources import resource
from ada_gui.gui.settings import recall, remember

# Okabe and Ito's colours, which the colour-blind can tell apart and which read on both themes.
ORANGE, SKY, GREEN, YELLOW = "#e69f00", "#56b4e9", "#009e73", "#f0e442"
VERMILION, PINK, GREY = "#d55e00", "#cc79a7", "#8a919c"
SERIES = ("#2b8fd6", ORANGE, GREEN, PINK, VERMILION, SKY, "#b5a800", GREY)

ANNOTATION = "#ffffff"
ADVERSARY = ORANGE
PREDICTOR = "#3da5f0"
DETECTION = PINK
SUGGESTION = "#1fc998"
NO_PICTURE = "#4a515c"
INK = "#10141a"
"""Text on a box's colour."""


@dataclass(frozen=True)
class Colors:
    name: str
    window: str
    panel: str
    """Cards, lists, fields and plots."""
    canvas: str
    """Behind pictures."""
    raised: str
    """Buttons, and rows under the mouse."""
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selected: str
    warning: str
    warning_fill: str


LIGHT = Colors(
    name="light",
    window="#f3f4f6",
    panel="#ffffff",
    canvas="#dfe2e7",
    raised="#eceef2",
    border="#d3d7de",
    text="#1b1f26",
    muted="#59616e",
    faint="#a0a7b2",
    accent="#0b6bc2",
    on_accent="#ffffff",
    selected="#dcebfa",
    warning="#8a4b00",
    warning_fill="#fdf0d9",
)
DARK = Colors(
    name="dark",
    window="#191c21",
    panel="#21252b",
    canvas="#101216",
    raised="#2d323a",
    border="#383e48",
    text="#e5e8ed",
    muted="#9ba4b1",
    faint="#626a76",
    accent="#58aef5",
    on_accent="#0b1622",
    selected="#213c56",
    warning="#f3be62",
    warning_fill="#3a2f1a",
)

_current = LIGHT


def colors() -> Colors:
    return _current


def series(index: int) -> str:
    """The colour of a plot's n-th curve."""
    return SERIES[index % len(SERIES)]


def faded(color: str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(min(max(opacity, 0.0), 1.0))
    return result


def chosen_theme() -> str:
    """`system`, `light` or `dark`."""
    return recall("theme", "system")


def choose_theme(name: str) -> None:
    remember("theme", name)
    apply_theme()


def apply_theme() -> None:
    """Dress the application as the user chose, or else as the system is."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system = DARK if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT
    wanted = {"light": LIGHT, "dark": DARK}.get(chosen_theme(), system)
    if wanted is _current and app.styleSheet():
        return
    _current = wanted
    app.setPalette(_palette(wanted))
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(wanted), icons=resource("icons").as_posix()))


def _palette(theme: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText)
    for roles, color in (
        ((role.Base, role.ToolTipBase), theme.panel),
        ((role.AlternateBase,), theme.window),
        ((*texts, role.ToolTipText), theme.text),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Link, role.LinkVisited, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(color))
    for one in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(theme.faint))
    return palette
