# Your word on these skills. skillgen never rewrites this file: edit it, then generate again.
format: 1

# owner: platform-team

skills:
  # get_book:
  #   use_when: Use when ...
  #   not_for: Not for ... (use another_skill).
  #   triggers: [a phrase that always means this skill]
  #   paraphrases: [another way that users ask for it]
  #   effect: read  # read, write or destructive
  #   owner: another-team
  #   waive: [no-use-when]  # lint rules
