#!/usr/bin/env python3
"""Remakes docs/recording.svg: builds mirstep, runs SCENES in tmux, and animates the captured screens."""

import html
import re
import subprocess
import tempfile
import time
from pathlib import Path

COLUMNS, ROWS = 132, 36
# Each scene is a command and its frames. A frame is the keys to press, its duration in seconds, and a caption.
SCENES = [
    ("mirstep", [("", 2.5, "examples and real LLVM bugs are built in"),
                 ("Enter", 1, "Enter opens one"),
                 ("Right", 2.5, "→ steps: a copy is scored"),
                 ("Right", 1.2, "→ another stays scalar"),
                 ("Right", 1.2, "→ the worklist pops"),
                 ("Right", 1.2, "→"),
                 ("Right", 4, "→ each rewrite has its chain of causes"),
                 ("2", 2.5, "2 shows the register banks"),
                 ("Left", 1.5, "← steps back")]),
    ("mirstep waterfall", [("3 >", 3.5, "3 draws the CFG: a waterfall loop splits its block")]),
    ("mirstep phi-reads-phi", [("", 4, "a bug opens at the first difference of the runs with and without it")]),
    ("mirstep fixtures/logs/scale.log", [("Right", 3.5, "a real compilation, pass by pass, with noise hidden")]),
]

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.43, 17, 12
FOREGROUND, BACKGROUND, CAPTION = "#c8cfdf", "#14171f", "\x1b[1;38;2;255;214;102m"
ROOT = Path(__file__).resolve().parent.parent


def capture_screens(build_directory):
    """Yields (rows, seconds) for each frame. The first row is the command and the caption."""
    def run_tmux(*arguments):
        return subprocess.run(["tmux", "-u", "-S", f"{build_directory}/socket", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout

    for scene, (command, frames) in enumerate(SCENES):
        name = f"scene{scene}"
        run_tmux("new-session", "-d", "-s", name, "-x", str(COLUMNS), "-y", str(ROWS), f"env -u CI COLORTERM=truecolor TERM=xterm-256color {build_directory}/{command}")
        time.sleep(1)
        for keys, seconds, caption in frames:
            run_tmux("send-keys", "-t", name, *keys.split())
            time.sleep(0.5)
            yield [f" $ {command}   {CAPTION}{caption}\x1b[0m", "", *run_tmux("capture-pane", "-t", name, "-p", "-e", "-N").splitlines()], seconds
    run_tmux("kill-server")


def apply_sgr_codes(style, codes):
    while codes:
        code = codes.pop(0)
        if code in (38, 48):
            style[code] = "#%02x%02x%02x" % tuple(codes[1:4])
            del codes[:4]
        elif code in (1, 4, 7):
            style[code] = True
        elif code == 0:
            style.clear()
        else:
            style.pop({22: 1, 24: 4, 27: 7, 39: 38, 49: 48}.get(code), None)


def render_row(line, style):
    """Yields the SVG elements of one row, and updates style, because tmux carries SGR attributes over from the previous row."""
    column = 0
    for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
        if not text:
            apply_sgr_codes(style, [int(code or 0) for code in codes.split(";")])
            continue
        foreground, background = style.get(38, FOREGROUND), style.get(48)
        if 7 in style:
            foreground, background = BACKGROUND, foreground
        x_attribute, width = f'x="{column * CELL_WIDTH:.1f}"', f"{len(text) * CELL_WIDTH:.1f}"
        if background:
            yield f'<rect {x_attribute} width="{width}" height="{CELL_HEIGHT}" fill="{background}" shape-rendering="crispEdges"/>'
        if text.strip():
            font_attributes = ' font-weight="bold"' * (1 in style) + ' text-decoration="underline"' * (4 in style)
            yield f'<text {x_attribute} y="13" textLength="{width}" fill="{foreground}"{font_attributes}>{html.escape(text).replace(" ", chr(160))}</text>'
        column += len(text)


def render_svg(screens):
    """Returns an SVG with the screens side by side, and a CSS animation that moves each into the viewport."""
    width, height = round(COLUMNS * CELL_WIDTH + 2 * MARGIN), (ROWS + 2) * CELL_HEIGHT + 2 * MARGIN
    total, elapsed = sum(seconds for _, seconds in screens), 0
    distinct_rows, uses, keyframes = {}, [], []
    for index, (lines, seconds) in enumerate(screens):
        style = {}
        for row, line in enumerate(lines):
            number = distinct_rows.setdefault("".join(render_row(line, style)), len(distinct_rows))
            uses.append(f'<use href="#r{number}" x="{index * width + MARGIN}" y="{MARGIN + row * CELL_HEIGHT}"/>')
        keyframes.append(f"{100 * elapsed / total:.2f}% {{ transform: translateX({-index * width}px) }}")
        elapsed += seconds
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">',
        f"<style>#frames {{ animation: play {total:.1f}s step-end infinite }} @keyframes play {{ {' '.join(keyframes)} }}</style>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        "<defs>", *(f'<g id="r{number}">{row}</g>' for row, number in distinct_rows.items()), "</defs>",
        '<g id="frames">', *uses, "</g></svg>\n"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as build_directory:
        subprocess.run(["go", "build", "-o", build_directory, "."], cwd=ROOT, check=True)
        (ROOT / "docs/recording.svg").write_text(render_svg(list(capture_screens(build_directory))))
