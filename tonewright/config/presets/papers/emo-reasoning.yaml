# After EMO-Reasoning (arXiv 2508.17623): dialogues over four emotions, which test whether a reply's follows the user's.
# It scores single exchanges and runs of them. The lengths and shares are ours.
name: emo-reasoning
recipe:
  - {kind: trajectory, exchanges: 2, share: 0.5}
  - {kind: trajectory, exchanges: 4, share: 0.5}
languages: [en]
labels:
  emotion: [neutral, happy, sad, angry]
