- id: skillgen-check
  name: skills are up to date
  description: Fails when a generated package is stale. Give its folder in args.
  entry: skillgen update --check
  language: system # the project's own skillgen, since the output depends on its version
  pass_filenames: false
