"""The design stage: refuses conditions and gene sets that cannot be used, before any long work."""

import pandas as pd

from chronotalk.v1.comparison_pb2 import CheckDesignRequest, CompareRequest
from chronotalk_server import bundled
from chronotalk_server.core.dataset import Dataset
from chronotalk_server.core.delimited import lines_of
from chronotalk_server.core.genes import GeneIndex
from chronotalk_server.core.unpacking import open_text
from chronotalk_server.core.workspace import Workspace
from chronotalk_server.methods.cells import select_cells
from chronotalk_server.methods.conditions import Design, read_design
from chronotalk_server.methods.enrichment import GeneSets, parse_gmt
from chronotalk_server.methods.feedback import InputError, listing

VERSION = 1

_MAX_GMT_BYTES = 100 << 20


def stage(request: CheckDesignRequest, work: Workspace) -> None:
    dataset = Dataset.open(work)
    design_of(request, dataset.cells[select_cells(dataset.cells, request.subset)])
    gene_sets_of(request, work, dataset.genes)


def design_of(request: CheckDesignRequest | CompareRequest, cells: pd.DataFrame) -> Design | None:
    """The design of these cells, or None if no conditions are to be compared."""
    options = request.comparison
    if options.condition_key:
        return read_design(
            cells,
            options.condition_key,
            sample_key=request.sample_key or None,
            paired_by=options.paired_by or None,
            reference=options.reference or None,
        )
    if options.reference or options.paired_by:
        raise InputError(
            "MISSING_OPTION", "--reference and --paired-by need --condition-key; name that column too."
        )
    return None


def gene_sets_of(
    request: CheckDesignRequest | CompareRequest, work: Workspace, genes: GeneIndex
) -> GeneSets | None:
    """The gene sets matched to the dataset's genes, or None if no enrichment is asked for."""
    if not request.comparison.enrich:
        if request.comparison.enrich_background == "genome":
            raise InputError("MISSING_OPTION", "--enrich-background needs --enrich; add --enrich go.")
        return None
    if file := work.file("enrich"):
        with open_text(file.path, file.filename, _MAX_GMT_BYTES) as text:
            listed = parse_gmt(lines_of(text, file.filename), file.filename)
    else:
        listed = bundled.go_biological_process()
    sets = GeneSets.match(listed, genes.names, genes.locate)
    if not sets.members.nnz:
        raise InputError(
            "NO_GENES_IN_COMMON",
            f"The gene sets of --enrich share no gene with the dataset: they have "
            f"{listing(listed['genes'].explode().dropna()[:4])}, and the dataset has {listing(genes.names[:4])}. "
            "Use human or mouse symbols, or give a GMT file with the dataset's names.",
        )
    return sets
