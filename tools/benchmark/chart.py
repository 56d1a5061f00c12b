"""Bars of samples a second, as a share of cvtrain's."""

COLOURS = ("#0b6fb8", "#c9c9c9", "#9a9a9a", "#6f6f6f")


def draw_chart(step_ms: dict[str, dict[str, float]]) -> str:
    parts, y = ['<text x="10" y="20" font-weight="bold">Training speed on the CPU: longer is faster</text>'], 34
    for workload, times in step_ms.items():
        parts.append(f'<text x="10" y="{y + 12}" font-weight="bold">{workload}</text>')
        for (label, time), colour in zip(times.items(), COLOURS, strict=False):
            width = 400 * min(times.values()) / time
            parts.append(f'<text x="185" y="{y + 12}" text-anchor="end">{label}</text>')
            parts.append(f'<rect x="192" y="{y + 1}" width="{width:.0f}" height="14" fill="{colour}"/>')
            parts.append(f'<text x="{width + 198:.0f}" y="{y + 12}">{time:.0f} ms</text>')
            y += 17
        y += 10
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{y}" font-family="sans-serif" font-size="12">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
