"""Linear detectors, their calibration, and the spatial term."""
