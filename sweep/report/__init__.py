"""A sweep's findings as one HTML file that needs nothing else."""

from sweep.report.page import render_report, write_report
