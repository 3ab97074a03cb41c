"""What every stage uses: diagnostics, prose from a document, the build cache and worker processes."""
