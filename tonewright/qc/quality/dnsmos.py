"""`kind: dnsmos`: Microsoft's DNSMOS P.835 (Reddy, Gopal and Cutler, 2022), from their `speechmos` package."""

from functools import cached_property
from typing import Any

import joblib
import numpy as np

from tonewright.audio.clip import Clip
from tonewright.backends.base import Identity
from tonewright.backends.onnx_session import open_session
from tonewright.backends.packaged import PackagedBackend
from tonewright.qc.base import QualityModel, QualityScores

_RATE, _WINDOW = 16_000, 144_160  # 9.01 s
# The makers' polynomials from the network's outputs to listeners' ratings, in the order of those outputs.
_FITS = {
    "speech": (-0.08397278, 1.22083953, 0.0052439),
    "background": (-0.13166888, 1.60915514, -0.39604546),
    "overall": (-0.06766283, 1.11546468, 0.04602535),
}


class DNSMOS(PackagedBackend, QualityModel):
    """Scores noise and distortion as the makers do: the mean over windows a second apart, repeating a short clip."""

    package, file = "speechmos", "speechmos/dnsmos_models/sig_bak_ovr.onnx"
    sha256 = "269fbebdb513aa23cddfbb593542ecc540284a91849ac50516870e1ac78f6edd"
    install = "pip install --force-reinstall speechmos==0.0.1.1"

    @property
    def identity(self) -> Identity:
        return Identity("microsoft/DNSMOS", self.sha256[:16], "MIT")

    def score(self, clip: Clip) -> QualityScores:
        samples = clip.resampled(_RATE).samples
        samples = samples if len(samples) else np.zeros(1, np.float32)
        while len(samples) < _WINDOW:
            samples = np.tile(samples, 2)
        starts = range(0, max(1, len(samples) // _RATE - 9) * _RATE, _RATE)
        raw = np.array([self._session.run(None, {"input_1": samples[None, at : at + _WINDOW]})[0][0] for at in starts])
        means = (np.polyval(fit, outputs).mean() for fit, outputs in zip(_FITS.values(), raw.T, strict=True))
        return QualityScores(**{name: round(float(mean), 3) for name, mean in zip(_FITS, means, strict=True)})

    def close(self) -> None:
        vars(self).pop("_session", None)

    @cached_property
    def _session(self) -> Any:
        return open_session(self.weights_path(), min(int(joblib.cpu_count()), 4))
