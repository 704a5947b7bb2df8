# Replies that fit what is heard, with think text.
# Runs on the embedded models, but the prompts are written for a strong LLM.
name: cued
recipe: cued            # one task for each axis below, and `multi` for all of them at once
labels:
  emotion: [happy, sad, angry]
  gender: [female, male]
  # age: [child, adult, old]       # needs a TTS with such voices
  # event: [cough, laugh, sigh]    # needs an engine with such tokens, or the bank below
# cues: {sounds: my-sounds}        # a folder with one subfolder a class; see docs/speech.md
splits:
  train: {size: 18}
  test: {size: 6, held_out: [voice, topic, prompt]}
