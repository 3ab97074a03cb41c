"""What every stage uses: diagnostics, prose from a document, the memo and worker processes."""
