"""The files that record a package's past and its user's edits: manifest, overrides and drafts."""
