import numpy as np
from scipy import sparse

from chronotalk_server.methods.variance import gene_variances, most_variable


def test_the_most_variable_genes_come_first_and_a_constant_one_never():
    values = np.array([[0.1, 0, 0, 0], [0.1, 1, 0, 5], [0.1, 2, 0, 0]], np.float32)

    variances = gene_variances(sparse.csc_array(values))

    np.testing.assert_allclose(variances, values.astype(float).var(axis=0), atol=1e-12)
    assert most_variable(variances, 1).tolist() == [3]
    assert most_variable(variances, 4).tolist() == [3, 1]
