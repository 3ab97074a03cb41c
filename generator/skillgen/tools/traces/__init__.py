"""Reading traces back: as a report, and as a replay."""
