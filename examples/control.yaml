# Replies whose emotion is set by the words or the voice, and function calls.
# Runs on the embedded models, but the prompts are written for a strong LLM.
name: control
recipe:
  kind: control
  tasks: [explicit, implied, acoustic, function_call]
  tools: tools.json     # or the list itself
  voice_weight: 0.7
labels:
  emotion: [neutral, happy, sad, angry]
splits:
  train: {size: 16}
  test: {size: 4, held_out: [voice, topic, prompt]}
