# OpenAI-style servers for every stage, with a test split from other generators than the training split.
# Put in your own models, addresses, voices and prices, then run: tonewright plan spec.yaml
name: my-dataset
seed: 0
labels:
  emotion: [neutral, happy, sad, angry]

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
    base_url: http://localhost:8000/v1
    extra_body: {chat_template_kwargs: {enable_thinking: false}}

tts:
  qwen-tts:
    kind: openai
    model: qwen3-tts
    base_url: http://localhost:8001/v1
    voices: [{name: ryan, gender: male}, {name: eric, gender: male}, {name: vivian, gender: female}]
  kokoro: {kind: kokoro}                # on this machine

splits:
  train: {size: 10000, llms: [deepseek], tts: [qwen-tts]}
  test: {size: 500, llms: [qwen], tts: [kokoro], held_out: [llm, tts, voice]}

qc:
  asr: {kind: openai, model: openai/whisper-large-v3, base_url: "http://localhost:8002/v1"}
  emotion: {kind: embedded}
  max_error_rate: 0.05
  takes: 3

limits: {cost: 20}                      # for one run
