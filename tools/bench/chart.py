"""A bar chart of the headline speed-ups, as SVG."""

from tools.bench.results import Results
from tools.paths import ROOT

FILE = ROOT / "docs" / "speed.svg"
HEADLINES = {
    "ingest": "Kafka JSON to Parquet",
    "append": "JSON file to Parquet",
    "parquet-auto": "Merging Parquet files",
    "gzip-auto": "Merging gzip text",
}

WIDTH, TOP, ROW, BAR, GAP = 720, 48, 26, 18, 12
PEER_RIGHT, BAR_LEFT, LONGEST_BAR = 270, 280, 380
# A page's theme need not be the browser's, so the chart has one set of colours, and no background.
# Both have a contrast of about 4 to 1 on white and on near-black.
INK, FILL = "#737d88", "#3b7ddd"


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{content}</text>'


def draw(results: Results) -> str:
    """`results` has every job of HEADLINES."""
    speedups = {
        job: {each["peer"]: each["ratio"] for each in results[job]["targets"] if each["peer"]}
        for job in HEADLINES
    }
    unit = LONGEST_BAR / max(1, *(ratio for peers in speedups.values() for ratio in peers.values()))
    cores = " or ".join(sorted({str(results[job]["cores"]) for job in HEADLINES}))
    title = f"How many times as fast skep is, on {cores} cores"
    bold = 'font-weight="600"'
    parts, y = [text(8, 24, title, f'font-size="17" {bold}')], TOP
    for job, peers in speedups.items():
        parts.append(text(8, y + 14, HEADLINES[job], bold))
        for peer, ratio in peers.items():
            length = ratio * unit
            parts += [
                text(PEER_RIGHT, y + 14, f"vs {peer}", 'text-anchor="end"'),
                f'<rect x="{BAR_LEFT}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2"'
                f' fill="{FILL}"/>',
                text(BAR_LEFT + max(length, unit) + 8, y + 14, f"{ratio:.1f}&#215;", bold),
            ]
            y += ROW
        y += GAP
    level = BAR_LEFT + unit
    parts += [
        f'<path d="M{level:.1f} {TOP - 6}V{y - GAP}" stroke="{INK}" stroke-dasharray="3 3"/>',
        text(level, y + 4, "same speed", 'text-anchor="middle" font-size="12"'),
    ]
    size = f'width="{WIDTH}" height="{y + 14}" viewBox="0 0 {WIDTH} {y + 14}"'
    style = f'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([opening, f"<title>{title}</title>", *parts, "</svg>\n"])
