"""Results as Markdown, ready for the docs."""


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(
        f"\n### {title}\n\n" + "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    )
