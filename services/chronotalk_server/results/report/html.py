"""Writes report.html: one file that needs no network."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from chronotalk.result import Result

from . import prose
from .payload import Payload

HERE = Path(__file__).parent
LIBRARIES = "d3.min.js", "plot.umd.min.js"
SCRIPTS = "data", "dom", "table", "heatmap", "profiles", "genes", "network", "main"
MOST_PICTURE_BYTES = 4_000_000
N_FINDINGS = 8
PIXELS_PER_INCH = 120


@dataclass(frozen=True)
class Picture:
    title: str
    svg: Path
    width: float
    height: float
    """In inches."""


def write_page(result: Result, payloads: Sequence[Payload], pictures: Sequence[Picture]) -> None:
    """`payloads` has one item for each part of the result."""
    left_out = [
        f"[{split}] " * bool(split) + sentence
        for split, payload in zip(result.splits or [""], payloads, strict=True)
        for sentence in payload.left_out
    ]
    gallery = _gallery(pictures)
    if len(gallery) < len(pictures):
        left_out.append(
            f"The page shows {len(gallery):,} of {len(pictures):,} figures; the folder figures has all."
        )
    scripts = [
        *(_text(f"vendor/{name}") for name in LIBRARIES),
        "\n".join(['"use strict";', *(_text(f"page/{name}.js") for name in SCRIPTS)]),
    ]
    findings, more_findings = _main_and_other(result.provenance["findings"])
    methods, references = prose.methods(result)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(_text("page/report.html")).render(
        record=result.provenance,
        record_json=json.dumps(result.provenance, indent=1, ensure_ascii=False),
        headline=prose.HEADLINES[result.provenance["goal"]],
        splits=result.splits,
        facts=prose.facts(result),
        findings=findings,
        more_findings=more_findings,
        caveats=prose.caveats(result),
        left_out=left_out,
        gallery=gallery,
        methods=methods,
        references=references,
        payloads=payloads,
        style=_text("page/report.css"),
        scripts=scripts,
        script_hashes=[_base64(hashlib.sha256(script.encode()).digest()) for script in scripts],
        licences=_text("vendor/LICENSE.txt"),
    )
    (result.folder / "report.html").write_bytes(page.encode())


def _main_and_other(findings: list[dict[str, str]]) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """The first screen has room for the first finding of each stage and part, then the second, and so on."""
    seen: Counter[tuple[str, str]] = Counter()
    turns = []
    for note in findings:
        turns.append(seen[note["split"], note["stage"]])
        seen[note["split"], note["stage"]] += 1
    order = sorted(range(len(findings)), key=turns.__getitem__)
    main, other = sorted(order[:N_FINDINGS]), sorted(order[N_FINDINGS:])
    return [findings[number] for number in main], [findings[number] for number in other]


def _gallery(pictures: Sequence[Picture]) -> list[dict[str, Any]]:
    gallery, room = [], MOST_PICTURE_BYTES
    for picture in pictures:
        if len(svg := picture.svg.read_bytes()) <= room:
            room -= len(svg)
            size = {
                "width": round(picture.width * PIXELS_PER_INCH),
                "height": round(picture.height * PIXELS_PER_INCH),
            }
            gallery.append({"title": picture.title, "file": picture.svg.name, "base64": _base64(svg), **size})
    return gallery


def _text(path: str) -> str:
    return (HERE / path).read_text(encoding="utf-8")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
