"""An empty figure in a journal's style, with the fonts that its text needs."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from pcalab.api import UserError, warn

from ...library.figures.palette import INK

COLUMN = 3.5  # inches: 89 mm
STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.edgecolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "savefig.dpi": 300,
    # Text stays text in the file, and a name between two $ is no formula.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
}
LATIN = "DejaVu Sans"  # comes with Matplotlib
CHINESE = (
    "Microsoft YaHei, SimHei, PingFang SC, Heiti SC, Hiragino Sans GB, Arial Unicode MS, "
    "WenQuanYi Micro Hei, WenQuanYi Zen Hei, Noto Sans SC, Noto Sans CJK SC, Noto Sans CJK JP, "
    "Source Han Sans SC, Source Han Sans CN, Droid Sans Fallback, SimSun"
).split(", ")


class Sheet(Figure):
    """Keeps its style when the user saves it, and shows in Jupyter without pyplot."""

    style: dict[Any, Any] = STYLE

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled(self.style):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=160)
        return file.getvalue()


class Panel:
    """Stands in for a sheet, and draws into the user's axes. Their figure keeps its size."""

    def __init__(self, axes: Any):
        if not isinstance(axes, Axes):
            raise UserError("ax takes one Matplotlib Axes, as from figure, ax = plt.subplots().")
        self.axes = [axes]
        self.colorbar = partial(axes.figure.colorbar, ax=axes)
        self.findobj = axes.findobj

    def add_subplot(self, projection: str | None = None) -> Axes:
        if (projection == "3d") != (self.axes[0].name == "3d"):
            kind = 'made with projection="3d"' if projection else "with two dimensions"
            raise UserError(f"This figure needs axes {kind}.")
        return self.axes[0]

    def legend(self, *entries: Any, **look: Any) -> Any:
        return self.axes[0].legend(*entries, **look | {"loc": "best", "ncols": 1})

    def get_figwidth(self) -> float:
        return COLUMN

    def get_figheight(self) -> float:
        return COLUMN

    def set_figheight(self, height: float) -> None:
        """The user's layout decides."""


@contextmanager
def sheet_for(text: str, ax: Any = None) -> Iterator[Any]:
    """Draw inside this, on a new sheet or in `ax`. `text` is all that may be written."""
    style = STYLE | {"font.family": _families(text)}
    sheet: Any
    with _styled(style if ax is None else {"text.parse_math": False}):
        if ax is None:
            sheet = Sheet((COLUMN, 2.7), dpi=144, layout="constrained")
            sheet.style = style
            FigureCanvasAgg(sheet)
        else:
            sheet = Panel(ax)
        yield sheet
        texts = sheet.findobj(matplotlib.text.Text)
        written = "".join(one.get_text() for one in texts)
    if ax is not None:  # its labels were made before our style, and keep the user's font first
        ax.xaxis.label.set_parse_math(False)
        ax.yaxis.label.set_parse_math(False)
        for one in texts:
            one.set_fontfamily([*one.get_fontfamily(), *style["font.family"]])
    if lacking := _lacking(written, style["font.family"]):
        warn(
            f"No installed font has {lacking[:8]}, so some names show as boxes. For Chinese, "
            "install WenQuanYi Micro Hei (apt-get install fonts-wqy-microhei) or Noto Sans SC."
        )


@contextmanager
def _styled(style: dict[Any, Any]) -> Iterator[None]:
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # one for each; ours names the fix
        yield


def _families(text: str) -> list[str]:
    return [LATIN, *_chinese_fonts()] if _lacking(text, [LATIN]) else [LATIN]


@cache
def _chinese_fonts() -> list[str]:
    manager = font_manager.fontManager
    # Matplotlib keeps its list of fonts, and would miss one that was installed on our advice.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    return [name for name in CHINESE if name in manager.get_font_names()]


def _lacking(text: str, families: list[str]) -> str:
    letters = [x for x in dict.fromkeys(text) if x.isprintable() and not x.isascii()]
    for family in families:
        font = font_manager.get_font(
            font_manager.findfont(font_manager.FontProperties(family=[family]))
        )
        letters = [x for x in letters if not font.get_char_index(ord(x))]
    return "".join(letters)
