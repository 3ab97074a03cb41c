"""The files that record a package's past and its user's wishes: manifest, overrides and drafts."""
