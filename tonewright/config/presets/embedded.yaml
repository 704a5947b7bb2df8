# Runs on this machine's CPU with no key. Only `splits` is required; the rest shows the defaults.
#   tonewright plan spec.yaml
#   tonewright build spec.yaml --out dataset --until write    read the scripts first
#   tonewright build spec.yaml --out dataset
name: my-dataset
seed: 0
recipe: graded                # a query and four replies, from dismissive (1) to truly empathetic (4)
languages: [en]
labels:
  emotion: [neutral, happy, sad, angry]
  # gender: [female, male]    # balances the users' voices too
# topics: [work, family]      # or a file with one a line; a built-in list by default

llms:
  smollm: {kind: embedded}
tts:
  kokoro: {kind: kokoro}

splits:
  train: {size: 16}           # raise a size and build again: only the new rows are made
  test: {size: 4, held_out: [voice, topic]}

qc:
  asr: {kind: whisper}
  emotion: {kind: embedded}   # or none, which leaves every emotion unverified
  max_error_rate: 0.05        # allows no error in a line of under 20 words
  takes: 3                    # of one line; then it is reworded, and then the script is replaced
