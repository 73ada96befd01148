"""The controller actor: the unattended cycle, the laws and calibration."""
