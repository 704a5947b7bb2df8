# Dialogues along a planned path of emotions.
# Runs on the embedded models, but the prompts are written for a strong LLM.
name: trajectory
recipe:
  kind: trajectory
  exchanges: 3          # each is a user's turn and its reply
  min_rationality: 0.5  # 0 draws from the whole matrix, odd replies included
labels:
  emotion: [neutral, happy, sad, angry]
splits:
  train: {size: 12}
  test: {size: 4, held_out: [voice, topic, prompt]}
