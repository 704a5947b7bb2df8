# The production stack, with a test split from other generators than the training split.
# docs/models.md goes through it from a bare GPU host.
#
# 1. Add voices.csv beside this file: the recordings that CosyVoice clones, 5 to 10 s each, of four speakers or more.
#      audio,speaker,text,language,gender,age,licence
#      clips/s01.wav,s01,"The exact words of the recording.",en,female,adult,CC BY 4.0
# 2. Put in your own models, addresses and prices, and start the servers.
# 3. tonewright plan spec.yaml
#    tonewright doctor spec.yaml
#    tonewright build spec.yaml --out dataset
name: my-dataset
seed: 0
recipe: graded
languages: [en]
labels:
  emotion: [neutral, happy, sad, angry]

llms:
  deepseek:
    kind: openai
    model: deepseek-flash
    base_url: https://api.deepseek.com
    api_key_env: DEEPSEEK_API_KEY       # the variable's name; the key is never stored
    concurrency: 64
    # requests_per_minute: 600          # if your account has a limit
    price: {input: 0.3, output: 1.2}    # for a million tokens
    extra_body: {thinking: {type: disabled}}
  qwen:
    kind: openai
    model: Qwen/Qwen3-32B
    base_url: http://127.0.0.1:8000/v1
    extra_body: {chat_template_kwargs: {enable_thinking: false}}

tts:
  cosy:                                 # tonewright worker cosyvoice --model-dir ...
    kind: cosyvoice
    base_url: http://127.0.0.1:8100     # or a list of workers
    voices: voices.csv
  qwen-tts:                             # or {kind: kokoro}, which needs no server
    kind: openai
    model: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
    base_url: http://127.0.0.1:8091/v1
    # Its only native English voices. For female ones in the test split, use {kind: kokoro}.
    voices: [{name: ryan, gender: male, language: en}, {name: aiden, gender: male, language: en}]

splits:                                 # raise a size and build again: only the new rows are made
  train: {size: 200, llms: [deepseek], tts: [cosy]}
  test: {size: 40, llms: [qwen], tts: [qwen-tts], held_out: [llm, tts, voice]}

qc:                                     # these models run in this process, and need the extra `funasr`
  asr: {kind: funasr, model: FunAudioLLM/SenseVoiceSmall}
  emotion: {kind: emotion2vec, model: emotion2vec/emotion2vec_plus_large}
  witness: {kind: funasr}               # a second opinion on the emotion, which rejects nothing
  # A judge reviews each script and grades it, blind. It may not be of a held-out LLM's family.
  # judge: {kind: openai, model: gpt-4.1-mini, api_key_env: OPENAI_API_KEY}
  max_error_rate: 0.05
  takes: 3

limits: {cost: 20}                      # for one run
