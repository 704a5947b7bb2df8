# After OSUM-EChat (arXiv 2508.09600) and its EChat-200K: about 200,000 dialogues whose reply turns on what is heard.
# Some turn on one cue and some on several. We found no counts for each, so the shares are ours.
name: osum-echat
recipe:
  - {kind: cued, tasks: [emotion, gender], share: 0.7}    # add age and event with their labels
  - {kind: cued, tasks: [multi], share: 0.3}
languages: [en]                         # or [en, zh], with the extra `zh`
labels:
  emotion: [neutral, happy, sad, angry] # the paper adds surprised, fearful and disgusted, if both TTSs render them
  gender: [female, male]
  # age: [child, adult, old]            # needs such voices in each TTS
  # event: [laugh, cough, sigh]         # needs the bank below
# cues: {sounds: my-sounds}             # a folder with one subfolder a class; see docs/speech.md
