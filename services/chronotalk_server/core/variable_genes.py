"""A dataset's most variable genes, found without holding its matrix."""

import numpy as np

from chronotalk_server.core.dataset import Dataset, batches
from chronotalk_server.methods.feedback import Progress
from chronotalk_server.methods.variance import gene_variances, most_variable

_VALUES_PER_READ = 2**24


def variable_genes(dataset: Dataset, rows: np.ndarray, n_genes: int, progress: Progress) -> np.ndarray:
    """The columns of up to `n_genes` genes, by falling variance over the cells in `rows`."""
    columns = np.arange(len(dataset.genes))
    variances = np.zeros(len(columns))
    for part in batches(np.full(len(columns), len(dataset.cells)), _VALUES_PER_READ):
        progress(part.start, len(columns))
        variances[part] = gene_variances(dataset.expression(columns[part], rows))
    return most_variable(variances, n_genes)
