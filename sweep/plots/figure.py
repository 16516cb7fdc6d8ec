"""A figure whose PDF and PostScript files hold no Type 3 font, which publishers refuse."""

from functools import partial
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

_TRUETYPE: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}


class PaperFigure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages embeds its fonts on closing, so its pages must follow the user's own setting.
        with matplotlib.rc_context({} if isinstance(fname, PdfPages) else _TRUETYPE):
            super().savefig(fname, **options)

    def draw(self, renderer: RendererBase) -> None:
        """Where the file's fonts would still be Type 3, draw the letters as shapes instead."""
        setting: Any = f"{self.canvas.get_default_filetype()}.fonttype"
        if matplotlib.rcParams.get(setting) == 3:
            renderer.draw_text = partial(RendererBase.draw_text, renderer)  # type: ignore[method-assign]
        super().draw(renderer)
