"""The data sets that the benchmarks share: 30 distinct ones of the papers, and the wide ones."""

import os
from pathlib import Path

from evofs.data import Dataset, load_dataset, resolve_datasets

# The two suites, less the six sets that repeat another's rows, and madelon.
_SUITES = {
    "medical17": "breastew coimbra colon dermatology diabetes heart heartew hepatitis leukemia "
    "liver lymphography original parkinsons saheart spect spectf",
    "uci18": "congressew exactly exactly2 ionosphereew krvskpew m-of-n penglungew sonarew "
    "tic-tac-toe vote waveformew wineew zoo",
    "large": "madelon",
}
DISTINCT = sorted(
    (f"{suite}/{name}" for suite, names in _SUITES.items() for name in names.split()),
    key=lambda name: name.partition("/")[2],
)


def wide_sets() -> list[str]:
    """Those of the asu suite that are on this machine."""
    files = Path(os.environ["EVOFS_DATA"], "asu").glob("*.mat")
    return sorted(f"asu/{file.stem}" for file in files)


def load(name: str) -> Dataset:
    return load_dataset(resolve_datasets([name], Path())[0])
