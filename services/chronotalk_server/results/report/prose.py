"""What the page says in words: what was analysed, and a methods paragraph written from the parameters."""

from typing import Any

from chronotalk.result import Result

REFERENCES = {
    "Li et al. 2022": "TraSig. Genome Biology 23:73. doi:10.1186/s13059-022-02629-7",
    "Lin and Bar-Joseph 2019": "CSHMM. Bioinformatics 35:4707. doi:10.1093/bioinformatics/btz296",
    "Sha et al. 2020": "QuanTC. Nucleic Acids Research 48:9505",
    "Sha et al. 2021": "Multilayer networks of EMT. Frontiers in Genetics 11:604585",
    "Wang et al. 2019": "SoptSC. Nucleic Acids Research 47:e66",
    "Chan et al. 2017": "PIDC. Cell Systems 5:251. doi:10.1016/j.cels.2017.08.014",
    "Efremova et al. 2020": "CellPhoneDB. Nature Protocols 15:1484",
    "Cabello-Aguilar et al. 2020": "SingleCellSignalR. Nucleic Acids Research 48:e55",
}
HEADLINES = {
    "run": "Signalling along a trajectory",
    "trajectory": "Trajectory",
    "signal": "Signalling between groups of cells",
    "grn": "Gene network",
}
SCALING = {
    "counts": "Counts were scaled to 10,000 per cell and transformed as log(1 + x).",
    "linear": "Normalised values were transformed as log(1 + x).",
    "log": "Log-scale values were used as given.",
}


class _Record:
    """The provenance, by stage."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.options: dict[str, Any] = result.provenance["parameters"]

    def ran(self, stage: str) -> bool:
        return bool(self.summaries(stage))

    def summaries(self, stage: str) -> list[dict[str, Any]]:
        return [run["summary"] for run in self.result.provenance["stages"] if run["stage"] == stage]

    def first(self, stage: str, key: str) -> Any:
        return self.summaries(stage)[0][key]

    def total(self, stage: str, key: str) -> int:
        return sum(summary[key] for summary in self.summaries(stage))


def facts(result: Result) -> list[tuple[str, str]]:
    """The figures at the top of the page, each with what it counts."""
    record = _Record(result)
    source = "trajectory" if record.ran("trajectory") else "network"
    counts = [(record.total(source, "n_cells"), "cell"), (record.first("survey", "n_genes"), "gene")]
    if result.splits:
        counts.append((len(result.splits), "part"))
    else:
        tables = {"edge": "edges", "state": "centrality" if "centrality" in result.tables else "states"}
        counts += [(len(result.table(name)), noun) for noun, name in tables.items() if name in result.tables]
    if record.ran("scoring"):
        totals = result.table("edge_pairs")[["n_tested", "n_significant"]].sum()
        counts += [(totals["n_tested"], "test"), (totals["n_significant"], "significant call")]
    return [(f"{count:,}", noun + "s" * int(count != 1)) for count, noun in counts]


def caveats(result: Result) -> list[str]:
    """What holds for every analysis of this kind."""
    record, said = _Record(result), []
    if record.ran("scoring") or "signalling" in result.tables:
        said.append(
            "This is evidence from RNA alone. It does not show that the proteins are made, or that the cells meet."
        )
    if record.ran("scoring"):
        said.append("The permutation tests count cells, not replicates, and take the trajectory as known.")
    if "signalling" in result.tables:
        said.append("Signalling probabilities are relative to the strongest link, and are not tests.")
    if "grn" in result.tables:
        said.append(
            "A link between two genes has no direction or sign, and does not show that one regulates the other."
        )
    if record.ran("trajectory") and record.options.get("infer"):
        said.append(
            "The trajectory was inferred. Check its direction and its branches against markers that you know."
        )
    return said


def methods(result: Result) -> tuple[str, dict[str, str]]:
    """The paragraph, and the references that it cites."""
    record = _Record(result)
    options = record.options
    sentences = [
        f"Expression of {record.first('survey', 'n_genes'):,} genes in {record.first('survey', 'n_cells'):,} cells "
        f"was analysed with Chronotalk {result.provenance['versions']['chronotalk']} (seed {options['seed']})."
    ]
    if record.ran("matrix"):
        sentences.append(SCALING[record.first("matrix", "scale")])
    if options.get("subset"):
        sentences.append(f"Only cells with {' and '.join(options['subset'])} were kept.")
    if result.splits:
        sentences.append(
            f"Each value of “{options['split_by']}” ({', '.join(result.splits)}) was analysed apart."
        )
    for stage, describe in (
        ("trajectory", _trajectory),
        ("scoring", _tests),
        ("comparison", _comparisons),
        ("network", _network),
    ):
        if record.ran(stage):
            sentences += describe(record)
    text = " ".join(sentences)
    return text, {name: source for name, source in REFERENCES.items() if name in text}


def _trajectory(record: _Record) -> list[str]:
    options = record.options
    if options.get("infer") == "quantc":
        how = "inferred with QuanTC (Sha et al. 2020)"
    elif options.get("infer"):
        how = (
            "inferred with a continuous-state hidden Markov model (Lin and "
            f"Bar-Joseph 2019; {options['cshmm_model']} variant)"
        )
    else:
        keys = [options.get(name) for name in ("trajectory", "edge_key", "position_key", "pseudotime_key")]
        how = "taken from " + ", ".join(
            f"“{key}”" for key in [*keys, *options.get("lineage_keys", ())] if key
        )
    return [
        f"The trajectory was {how}, and edges with fewer than {options['min_cells']} cells were left out."
    ]


def _tests(record: _Record) -> list[str]:
    options = record.options
    meeting = {
        "time": "edges of the same sampling time",
        "overlap": "edges that overlap in pseudotime",
        "all": "all edges",
    }
    score = {"dot": "mean product", "cov": "covariance"}[options["metric"]]
    said = [
        f"The {record.first('pairs', 'n_complete'):,} ligand-receptor pairs of "
        f"the list “{record.first('pairs', 'resource')}” "
        f"whose genes were all measured were scored between {meeting[record.first('profiling', 'pairing')]}, following "
        f"TraSig (Li et al. 2022), as the {score} of the ligand's profile "
        "along the sender and the receptor's along the "
        f"receiver, in sliding windows of {options['window']}% of an edge. A "
        "complex took the value of its scarcest subunit."
    ]
    if options["expr_prop"]:
        said.append(
            "A pair was tested only if each gene was detected in at least "
            f"{100 * options['expr_prop']:g}% of its edge's cells."
        )
    if options.get("align", "none") != "none":
        said.append(
            f"Edges that run at different paces were first aligned by a lag and a stretch ({options['align']} mode)."
        )
    within = (
        f"within each “{options['sample_key']}”" if options.get("sample_key") else "over the whole trajectory"
    )
    said.append(
        f"P-values came from {'up to ' * options['adaptive']}{options['n_perms']:,} permutations of the cells {within}."
    )
    if any(summary["n_edges"] == 1 for summary in record.summaries("trajectory")):
        said.append(
            "On a trajectory of one edge, calls were those of the test of whether the two are in step."
        )
    if options["timing"]:
        said.append(
            "A second test, which permuted cells within their edge, asked whether ligand and receptor are in step."
        )
    said.append(
        f"Calls were made at a false discovery rate of {options['fdr']:g} "
        "within each pair of edges (Benjamini-Hochberg)."
    )
    return said


def _comparisons(record: _Record) -> list[str]:
    options, said = record.options, []
    if options.get("condition_key"):
        replicates = (
            f"with “{options['sample_key']}” as replicates"
            if options.get("sample_key")
            else "without replicates"
        )
        said.append(f"Scores were compared between the values of “{options['condition_key']}”, {replicates}.")
    if options.get("baselines"):
        said.append(
            "The same pairs were scored with reimplementations of CellPhoneDB's test (Efremova et al. 2020) and "
            "SingleCellSignalR's score (Cabello-Aguilar et al. 2020)."
        )
    if options.get("enrich"):
        sets = (
            "Gene Ontology biological processes"
            if options["enrich"] == "go"
            else f"the gene sets of “{options['enrich']}”"
        )
        background = (
            "the genes that were tested" if options["enrich_background"] == "tested" else "the genome"
        )
        said.append(f"Called genes were tested for enrichment in {sets}, against {background}.")
    return said


def _network(record: _Record) -> list[str]:
    options, tables, said = record.options, record.result.tables, []
    source = record.first("network", "states_from")
    states = {
        "groupby": f"the groups of “{options.get('groupby')}”",
        "quantc": "QuanTC's states",
        "edges": "the edges",
    }[source]
    if "signalling" in tables:
        pathway = record.first("network", "pathway")
        said.append(
            f"Signalling {f'through {pathway} ' * bool(pathway)}between "
            f"{states} was scored with SoptSC (Wang et al. 2019; "
            f"variant {options['soptsc_variant']}), and summarised by strength, "
            "closeness and PageRank as in Sha et al. 2021."
        )
        if options["n_bootstrap"]:
            said.append(f"Intervals came from {options['n_bootstrap']:,} bootstrap samples of the cells.")
    if "grn" in tables:
        bins = (
            "Bayesian blocks"
            if options["discretiser"] == "blocks"
            else f"{options['n_bins']} bins of equal width"
        )
        where = f" within {states}" if source != "groupby" or options.get("groupby") else ""
        said.append(f"Gene networks were inferred{where} with PIDC (Chan et al. 2017), on {bins}.")
    if "multilayer_edges" in tables:
        percent = {
            name: f"{100 * options[f'{name}_fraction']:g}%"
            for name in ("target", "marker", "state_target", "target_marker")
        }
        said.append(
            f"The multilayer network kept signalling of at least {options['state_threshold']:g}, and the strongest "
            f"{percent['target']} of links between targets, {percent['marker']} "
            f"between markers, {percent['state_target']} "
            f"from states to targets and {percent['target_marker']} between targets and markers."
        )
    return said
