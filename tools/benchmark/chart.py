"""A bar for each workload: cvtrain's speed as a multiple of its fastest peer's."""

LEFT, TOP = 90, 34
WIDTH, LONGEST_BAR, ROW = 660, 510, 20
STYLE = 'font-family="sans-serif" font-size="12"'


def draw_chart(gains: dict[str, float]) -> str:
    unit = LONGEST_BAR / max(1, *gains.values())
    bottom = TOP + ROW * len(gains)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}" {STYLE}>',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Training speed on the CPU, as a multiple of the fastest peer</text>',
    ]

    for row, workload in enumerate(sorted(gains, key=lambda name: -gains[name])):
        y, length = TOP + ROW * row, unit * gains[workload]
        parts.append(f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{workload}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y + 1}" width="{length:.0f}" height="16" fill="#0b6fb8"/>')
        parts.append(f'<text x="{LEFT + max(length, unit) + 6:.0f}" y="{y + 13}">{gains[workload]:.1f}</text>')

    parts.append(f'<path d="M{LEFT + unit:.0f} {TOP - 2}V{bottom + 2}" stroke="black" stroke-dasharray="3"/>')
    parts.append(f'<text x="{LEFT + unit:.0f}" y="{bottom + 16}" text-anchor="middle">as fast as the peer</text>')
    return "\n".join([*parts, "</svg>\n"])
