"""What the report, the thumbnail and the figures for print have in common."""
