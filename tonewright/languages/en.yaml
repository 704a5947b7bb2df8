# English: what code writes in this language, and the words that it looks for. wording.py describes each key.
# To add a language, copy this file and translate it.
sample: Good morning, the train leaves in half an hour.
paces: {slow: 2.3, normal: 3.0, fast: 3.9}
max_reply_characters: 400  # about as long to say as Mandarin's 100

full_stop: "."
comma: ", "
conjunction: " and "

heard:
  emotion:
    neutral: a neutral voice
    happy: a happy voice
    sad: a sad voice
    angry: an angry voice
    fearful: a fearful voice
    disgusted: a disgusted voice
    surprised: a surprised voice
    comforting: a comforting voice
    sorry: a sorry voice
  gender:
    female: a female speaker
    male: a male speaker
  age:
    child: a child
    adult: an adult
    old: an old person
  rate:
    slow: slow speech
    normal: speech at a normal pace
    fast: fast speech
  volume:
    quiet: quiet speech
    normal: speech at a normal volume
    loud: loud speech
  event:
    none: nothing but words from the speaker
    cough: a cough
    laugh: a laugh
    sigh: a sigh
    cry: crying
    sneeze: a sneeze
    yawn: a yawn
    scream: a scream
    breath: audible breathing
    throat_clearing: throat clearing
    null: "the sound of {}"
  scene:
    none: a silent background
    rain: rain in the background
    wind: wind in the background
    thunderstorm: a thunderstorm in the background
    sea_waves: sea waves in the background
    traffic: traffic in the background
    crowd: a crowd in the background
    music: music in the background
    dog: a dog in the background
    null: "the sound of {} in the background"

think:
  - "The user says: \"{words}\""
  - "\nI hear {cues}."
  - " {need} I will answer in {tone}."
flat_voice: The right words, in a flat voice

questions:
  emotion: Which emotion is in the speaker's voice?
  gender: Who is speaking?
  age: How old does the speaker sound?
  rate: How fast is the speech?
  volume: How loud is the speech?
  event: What does the speaker do besides speak?
  scene: What can be heard behind the speaker?
  situation: Judging by how this sounds, what is most likely going on?

requests:
  - " Say it in {}."
  - " Please answer in {}."
  - " Use {} for this."
  - " I'd like to hear it in {}."
request_pattern: '\b({})(,? \w+)? (voice|tone)\b|\bsound (\w+ )?({})\b'
emotion_names:
  neutral: neutral|calm|plain|flat|even
  happy: happy|cheerful|joyful|excited|upbeat
  sad: sad|sorrowful|gloomy|mournful
  angry: angry|furious|mad
  fearful: fearful|scared|frightened|afraid
  disgusted: disgusted
  surprised: surprised|astonished|amazed

giveaways:
  emotion: '\b((un)?happy|glad|thrilled|excit(ed|ing)|delighted|wonderful|amazing|sad(ly)?|upset|heartbroken|miserable|awful|terrible|angry|furious|annoy(ed|ing)|frustrat(ed|ing)|hate|love|scared|afraid|terrified|worried|nervous|disgust(ed|ing)|gross|surprised|shocked|(un)?fortunately)\b'
  gender: '\b(husband|wife|boyfriend|girlfriend|pregnant|beard|(as|i.m|i am) an? (wo)?man)\b'
  age: '\b(homework|mommy|daddy|grand(son|daughter|child|children|kids)|retire(d|ment)|pension|years old|my boss)\b'
  rate: '\b(hurry|rush(ed|ing)?|quick(ly)?|slow(ly)?)\b'
  volume: '\b(whisper(ing)?|shout(ing)?|yell(ing)?|loud(ly)?|quiet(ly)?)\b'
  event: '\b((cough|laugh|sigh|cry|yawn)(s|ed|ing)?|sneez(e|es|ed|ing)|haha|ahem)\b'
  scene: '\b(nois[ey]|background)\b'

topics:  # these are the built-in topics; another language maps each to its translation
  a job interview: a job interview
  a manager at work: a manager at work
  a coworker: a coworker
  pay and promotions: pay and promotions
  working from home: working from home
  exams: exams
  a teacher: a teacher
  learning a language: learning a language
  a driving test: a driving test
  a best friend: a best friend
  an old friendship: an old friendship
  dating: dating
  a wedding: a wedding
  parents: parents
  grandparents: grandparents
  a brother or sister: a brother or sister
  raising children: raising children
  a family dinner: a family dinner
  a birthday: a birthday
  the holidays: the holidays
  a dog: a dog
  a cat: a cat
  neighbors: neighbors
  a landlord: a landlord
  moving house: moving house
  a roommate: a roommate
  home repairs: home repairs
  bills and savings: bills and savings
  online shopping: online shopping
  customer service: customer service
  a phone or computer: a phone or computer
  the car: the car
  the bus or train: the bus or train
  a flight: a flight
  a vacation: a vacation
  a doctor's visit: a doctor's visit
  sleep: sleep
  exercise: exercise
  a sports team: a sports team
  cooking: cooking
  a restaurant: a restaurant
  playing music: playing music
  a concert: a concert
  books and movies: books and movies
  painting and crafts: painting and crafts
  volunteering: volunteering
  the weather: the weather
  running a small business: running a small business
