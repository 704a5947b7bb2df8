# Put in your own models, addresses and prices; docs/models.md has the choices. Then:
#   tonewright plan spec.yaml
#   tonewright doctor spec.yaml
#   tonewright build spec.yaml --out dataset
llms:
  deepseek:
    kind: openai
    model: deepseek-flash
    base_url: https://api.deepseek.com
    api_key_env: DEEPSEEK_API_KEY       # the variable's name; the key is never stored
    concurrency: 64
    price: {input: 0.3, output: 1.2}    # for a million tokens
    extra_body: {thinking: {type: disabled}}
  qwen:
    kind: openai
    model: Qwen/Qwen3-32B
    base_url: http://127.0.0.1:8000/v1
    price: {input: 0, output: 0}
    extra_body: {chat_template_kwargs: {enable_thinking: false}}

tts:
  kokoro: {kind: kokoro}                # needs no server. CosyVoice clones any voice: see the production preset
  qwen-tts:
    kind: openai
    model: Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
    base_url: http://127.0.0.1:8091/v1
    price: 0
    voices:                             # only ryan and aiden are native speakers of English
      - {name: ryan, gender: male}
      - {name: aiden, gender: male}
      - {name: serena, gender: female}
      - {name: vivian, gender: female}

splits:                                 # raise a size and build again: only the new rows are made
  train: {size: 1200, llms: [deepseek], tts: [kokoro]}
  # The same generators as train, which is how the papers test.
  test: {size: 240, llms: [deepseek], tts: [kokoro]}
  # Another LLM, TTS, voices and prompts. `evaluate` gives the gap between the two test splits.
  test_held_out: {size: 240, llms: [qwen], tts: [qwen-tts], held_out: [llm, tts, voice, prompt]}

limits: {cost: 20}                      # for one run
