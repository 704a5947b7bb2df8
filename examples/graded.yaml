# A query and four graded replies, over all ten tasks.
# Runs on the embedded models, but the prompts are written for a strong LLM.
name: graded
recipe:
  kind: graded
  tasks: all            # or some: [perceiving, causation, safety]
  by_delivery: 0.25     # the share of rows whose grades 3 and 4 differ in delivery alone
  # max_length_ratio: 1.5    # drops scripts with uneven replies; for an LLM that keeps to a length
labels:
  emotion: [neutral, happy, sad, angry]
splits:
  train: {size: 40}
  test: {size: 10, held_out: [voice, topic, prompt]}
