"""The commands of the shipped packs."""
