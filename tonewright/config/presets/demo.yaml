# Eight dialogues on the embedded models: one an emotion in each split.
name: demo
seed: 7
labels: {emotion: [neutral, happy, sad, angry]}
splits:
  train: {size: 4}
  test: {size: 4, held_out: [voice]}
