"""The TGF-beta signalling that Sha et al. 2021 found between the states of a mouse skin carcinoma."""

import numpy as np

STATES = ["E", "I1", "I2", "M"]
AUTHORS_MATRIX = np.array(
    [
        [0.301375, 0.597228, 0.501396, 0.569615],
        [0.367204, 0.734136, 0.609048, 0.701420],
        [0.501199, 1, 0.831535, 0.955049],
        [0.337190, 0.674354, 0.559385, 0.644386],
    ]
)
