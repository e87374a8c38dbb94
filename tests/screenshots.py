"""Makes screenshots/ from the real app on the sample workspace: python -m tests.screenshots [FOLDER 80x24]"""

import re
import sys
from pathlib import Path

from tests.tour import tour


def main(folder, size, wanted=None):
    def save(name, app):
        if wanted is None or name in wanted:
            # With no font to fetch, the picture shows the same offline.
            svg = re.sub(r"@font-face \{.*?\}\s*", "", app.export_screenshot(), flags=re.DOTALL)
            Path(folder, f"{name}.svg").write_text(svg, encoding="utf-8")

    Path(folder).mkdir(parents=True, exist_ok=True)
    tour(size, save)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], tuple(map(int, sys.argv[2].split("x"))))
    else:
        main("screenshots", (130, 38), {"review", "light", "diff", "scorecard", "agent"})
        main("screenshots", (130, 26), {"patch", "science"})
        main("screenshots", (110, 17), {"overview"})
