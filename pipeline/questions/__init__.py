"""Questions about repair orders. `desk.py` has the order of the stages."""
