"""Attention fusion, and its controls."""
