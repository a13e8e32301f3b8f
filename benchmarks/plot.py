"""Draws docs/quality.png from the table "Quality against time" in docs/results.md.

python -m benchmarks.plot
"""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.quality_sets import PUBLISHED

DOCS = Path(__file__).parents[1] / "docs"


def table_under(heading: str, page: str) -> list[dict[str, str]]:
    section = page.partition(f"## {heading}\n")[2].partition("\n#")[0]
    lines = (line for line in section.splitlines() if line.startswith("|"))
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def main() -> None:
    figure = Figure((7, 3.4), layout="constrained")
    axes = figure.subplots()
    for row in table_under("Quality against time", (DOCS / "results.md").read_text("utf-8")):
        point = float(row["Seconds"]) / 60, float(row["Pearson"])
        name = row["Recipe"].replace("`", "")
        axes.plot(*point, "o", color="C0" if name.startswith("adapt") else "C1")
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center", fontsize=8)
    published = PUBLISHED["wmt19_en_de", "dev"]["pearson"]
    label = "Zheng et al., after 100,000 steps on a GPU"
    axes.axhline(published, color="grey", linestyle="--", linewidth=1, label=label)
    axes.set(xscale="log", xlabel="Minutes on two CPU cores", ylabel="Pearson on WMT19 En-De dev")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.margins(0.25, 0.15)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", frameon=False, fontsize=8)
    figure.savefig(DOCS / "quality.png", dpi=120)


if __name__ == "__main__":
    main()
