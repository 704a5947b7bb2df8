# After EchoMind (arXiv 2510.22758): 1,137 neutral lines, each in three deliveries, with questions on what is heard.
name: echomind
recipe: contrast                        # contrasts each axis below
languages: [en]
labels:
  emotion: [happy, sad, angry]          # the paper adds surprised, fearful and disgusted, if both TTSs render them
  gender: [female, male]
  rate: [slow, fast]
  volume: [quiet, loud]
  # age: [child, old]                   # needs child, adult and old voices in each TTS
  # event: [cough, sigh, laugh]         # these two need the bank below
  # scene: [rain, wind, subway]
# cues: {sounds: my-sounds}             # a folder with one subfolder a class; see docs/speech.md
