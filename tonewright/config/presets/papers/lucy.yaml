# After LUCY (arXiv 2501.16327). The shares follow its reported counts: about 35,000 dialogues whose words set the
# reply's emotion, 65,000 whose voice sets it, and 26,000 with function calls. Every reply is rewritten to be colloquial.
name: lucy
recipe:
  - {kind: control, tasks: [explicit, implied], share: 0.28}
  - {kind: control, tasks: [acoustic], share: 0.51}
  - kind: control
    tasks: [function_call]
    share: 0.21
    tools:                              # we found no list of the paper's; put in your own, or name a file
      - name: get_weather
        description: The forecast for a city.
        parameters:
          type: object
          properties:
            city: {type: string}
            day: {type: string, enum: [today, tomorrow]}
          required: [city, day]
      - name: set_timer
        description: Start a countdown.
        parameters:
          type: object
          properties:
            minutes: {type: integer, minimum: 1, maximum: 60}
          required: [minutes]
languages: [en]                         # or [en, zh], with the extra `zh`
labels:
  emotion: [neutral, happy, sad, angry] # the paper adds surprised, fearful and disgusted, if both TTSs render them
