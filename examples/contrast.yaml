# One neutral line in three deliveries, with questions.
# Runs on the embedded models, but the prompts are written for a strong LLM.
name: contrast
recipe: contrast        # contrasts each axis below
labels:
  emotion: [happy, sad, angry]
  rate: [slow, fast]
  volume: [quiet, loud]
  # gender: [female, male]
  # age: [child, old]              # needs a TTS with child, adult and old voices
  # event: [cough, laugh]          # needs an engine with such tokens, or the bank below
  # scene: [rain, traffic]         # needs the bank below
# cues: {sounds: my-sounds}        # a folder with one subfolder a class; see docs/speech.md
splits:
  train: {size: 21}     # rows, three to a script
  test: {size: 9, held_out: [voice, topic, prompt]}
