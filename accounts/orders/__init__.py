"""The people behind repair orders: reading an export, and the vault that keeps them apart."""
