"""Figures for print, through Matplotlib."""
