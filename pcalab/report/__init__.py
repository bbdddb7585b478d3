"""Runs and sweeps as pages, figures for print, and workbooks."""
