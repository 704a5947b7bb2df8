import numpy as np
import pytest

from tonewright.audio.mel import RATE, log_mel


@pytest.mark.parametrize("seconds_of_zeros", [0, 5])
def test_frames_of_zeros_are_skipped_to_no_effect(seconds_of_zeros):
    rng = np.random.default_rng(0)
    sound = rng.normal(0, 0.1, RATE)
    samples = np.concatenate([sound, np.zeros(seconds_of_zeros * RATE), sound]).astype(np.float32)
    none_skipped = samples + rng.normal(0, 1e-20, len(samples)).astype(np.float32)
    features = log_mel(samples)
    assert features.shape == (80, 200 + 100 * seconds_of_zeros)
    assert np.allclose(features, log_mel(none_skipped), atol=1e-6)
    assert features[:, :99].min() > features.max() - 2
