# After EmoS (arXiv 2608.09189) and its EmoDialogue: 72,588 queries, each with four replies graded 1 to 4.
# Its test set has the ten tasks in equal numbers.
name: emos
recipe: {kind: graded, tasks: all}
languages: [en]                         # the paper has both: [en, zh], with the extra `zh`
labels:
  emotion: [neutral, happy, sad, angry]
