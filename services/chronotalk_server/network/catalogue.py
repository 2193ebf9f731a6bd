"""The bundled pathways: which ligands and receptors, and which targets."""

import re
from dataclasses import dataclass
from itertools import product

import pandas as pd

from chronotalk_server import bundled
from chronotalk_server.methods.feedback import InputError, listing

# The mouse lists of Sha et al. 2021, after Wendt et al. 2009, Xu et al. 2009 and Jin et al. 2020.
# Upper-cased, they are the human ones.
_TGFB_LIGANDS = ("Tgfb1", "Tgfb2", "Tgfb3")
_TGFB_RECEPTORS = ("Tgfbr1", "Tgfbr2", "Acvr1", "Acvr1b")
_TGFB_UP = (
    "Acta2 Cdh2 Col1a1 Col1a2 Dab2 Fn1 Hic5 Hmga2 Ids Itga5 Itgb3 Mmp2 Mmp3 Mmp9 Ncam Plau Sparc Tgfb1i1 "
    "Twist1 Twist2 Vim Vtn Zeb1 Zeb2"
)
_TGFB_DOWN = "Cd34 Cdh1 Ck5 Ck8 Ck14 Ck18 Crb3 Dsp Esr1 Ocln Pkp1 Pkp2 Pkp3 " + " ".join(
    f"Cldn{number}" for number in range(1, 24)
)
# "Ids" is the symbol of iduronate 2-sulfatase; the Id family is the known target.
_TGFB_CORRECTIONS = {"Hic5": ["Tgfb1i1"], "Ids": ["Id1", "Id2", "Id3"], "Ncam": ["Ncam1"]} | {
    f"Ck{number}": [f"Krt{number}"] for number in (5, 8, 14, 18)
}

# Patterns for the ligands and the receptors that each of PROGENy's pathways takes from the default list.
_FAMILIES = {
    "WNT": (r"WNT\w+", r"FZD\d+|LRP[56]"),
    "EGFR": ("EGF|TGFA|AREG|EREG|BTC|HBEGF|EPGN", "EGFR"),
    "TNFa": ("TNF|LTA", "TNFRSF1[AB]"),
    "VEGF": ("VEGF[A-D]|PGF", "FLT[14]|KDR"),
    "Trail": ("TNFSF10", "TNFRSF10[AB]"),
}

PATHWAYS = ("TGFb", "TGFb-corrected", *_FAMILIES)


@dataclass(frozen=True)
class Pathway:
    name: str
    pairs: list[tuple[str, str]]
    """Each ligand and receptor, as a symbol."""
    targets: pd.DataFrame
    """``gene`` and ``direction``."""
    follows_aliases: bool = True
    """False for a published list whose authors' code matched current symbols only."""


def find_pathway(asked: str, n_progeny_targets: int) -> Pathway:
    """The pathway of that name, however it is spelt: ``tgfb``, ``TGF-beta`` and ``TGFβ`` are one."""
    name = {_plain(name): name for name in PATHWAYS}.get(_plain(asked))
    if name is None:
        raise InputError(
            "UNKNOWN_PATHWAY",
            f"--pathway {asked!r} is not bundled. Choose from {listing(PATHWAYS)}, "
            "or give your own with --resource and --targets.",
        )
    if name in _FAMILIES:
        return _from_progeny(name, n_progeny_targets)
    targets = pd.DataFrame(
        [*product(_TGFB_UP.split(), ["up"]), *product(_TGFB_DOWN.split(), ["down"])],
        columns=["gene", "direction"],
    )
    if name == "TGFb":
        return Pathway(name, list(product(_TGFB_LIGANDS, _TGFB_RECEPTORS)), targets, follows_aliases=False)
    targets["gene"] = [_TGFB_CORRECTIONS.get(gene, [gene]) for gene in targets["gene"]]
    pairs = list(product(_TGFB_LIGANDS, (*_TGFB_RECEPTORS, "Acvr1c")))
    return Pathway(name, pairs, targets.explode("gene").drop_duplicates(ignore_index=True))


def _from_progeny(name: str, n_targets: int) -> Pathway:
    pairs, (ligands, receptors) = bundled.pair_list("default"), _FAMILIES[name]
    pairs = pairs[pairs["ligand"].str.fullmatch(ligands) & pairs["receptor"].str.fullmatch(receptors)]
    targets = bundled.progeny_targets()
    targets = targets[targets["pathway"] == name].head(n_targets)
    directions = (targets["weight"] > 0).map({True: "up", False: "down"})
    return Pathway(
        name,
        list(zip(pairs["ligand"], pairs["receptor"], strict=True)),
        pd.DataFrame({"gene": targets["gene"], "direction": directions}).reset_index(drop=True),
    )


def _plain(name: str) -> str:
    plain = re.sub(r"[\W_]", "", re.sub("beta|β", "b", name.casefold()))
    return re.sub(r"^tnf(alpha|\N{GREEK SMALL LETTER ALPHA})?$", "tnfa", plain)
