"""The headline races as a bar chart."""

from html import escape

from report import Result

BARS = {"spillway": ("Spillway", "#0b7a75"), "duckdb": ("DuckDB", "#d9a21b"),
        "gnu": ("GNU sort", "#8a8f98")}
LEFT, WIDTH, BAR, GAP, TOP = 110, 500, 14, 12, 56


def svg(results: list[Result]) -> str:
    """A bar's length is its time as a share of the slowest on that workload."""
    shapes = [f'<rect x="{LEFT + 120 * place}" y="10" width="12" height="12" fill="{colour}"/>'
              f'<text x="{LEFT + 120 * place + 18}" y="20">{label}</text>'
              for place, (label, colour) in enumerate(BARS.values())]
    shapes.append(f'<text x="{LEFT}" y="42">Time to sort; shorter is better. '
                  'Each workload has its own scale.</text>')
    y = TOP
    for result in results:
        names = [name for name in BARS if name in result.runs]
        shapes.append(f'<text x="{LEFT - 10}" y="{y + BAR * len(names) // 2 + 3}" '
                      f'text-anchor="end">{escape(result.workload.name)}</text>')
        for name in names:
            width = WIDTH * result.wall(name) / max(map(result.wall, names))
            ratio = "" if name == "spillway" else f", {result.ratio(name):.1f}x as long"
            shapes.append(f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="{BAR - 2}" '
                          f'fill="{BARS[name][1]}"/><text x="{LEFT + width + 6:.0f}" y="{y + 10}">'
                          f'{result.wall(name):.2f} s{ratio}</text>')
            y += BAR
        y += GAP
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 160}" '
                      f'height="{y}" font-family="sans-serif" font-size="12" fill="#222">',
                      '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
