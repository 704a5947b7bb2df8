# The data for docs/grader-example.md. It runs on the embedded models.
name: small-grader
seed: 61207
labels:
  emotion: [neutral, happy, sad, angry]
splits:
  train: {size: 16}
  test: {size: 8}                                         # the same prompts and voices as train
  test_held_out: {size: 8, held_out: [prompt, voice]}     # the second prompt family, and voices of its own
