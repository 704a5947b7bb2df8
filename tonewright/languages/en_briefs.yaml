# What a row's brief is drawn from, in English. wording.py describes each key.
# Nothing here is for a speaker to say: these lines describe, and the LLM finds the words.
units_per_word: 1

# No persona or angle may imply a gender or a mood, and an adult's must suit any age from twenty-five to seventy-five.
adults: [
  a night-shift nurse, a bus driver, a bookkeeper, a line cook, a high school teacher, a plumber, a warehouse picker,
  a software tester, a hairdresser, a dairy farmer, a pharmacist, a taxi driver, a librarian, a security guard,
  a freelance translator, a hotel receptionist, a mail carrier, an electrician, a social worker, a supermarket cashier,
  a lab technician, a florist, a long-haul trucker, a dental assistant, a court clerk, a piano tuner, a house painter,
  a call center agent, an architect, a school custodian, a real estate agent, a baker, a veterinary assistant,
  a tailor, a park ranger, an insurance adjuster, a home care aide, a market stallholder, a civil engineer,
  a museum guide, a bicycle mechanic, a local reporter, a bartender, a physical therapist, a factory supervisor,
  a church organist, a ferry deckhand, a graphic designer, a swimming coach, a small-town lawyer, an office cleaner,
  a landscape gardener, a delivery courier, a university researcher, a shop owner, a flight attendant, a carpenter,
  a part-time tutor, a city clerk, a wedding photographer, someone between jobs, someone who studies in the evenings,
  someone who looks after a relative, someone who moved here from abroad, someone who lives alone in a big city,
  someone in a crowded shared house, someone who lives far out in the country, someone who works two jobs,
  someone who just changed careers, someone who uses a wheelchair, someone who is hard of hearing,
  someone from a very large family, a single parent, a foster parent, someone who left the army,
  someone who travels for work, someone who has lived on one street all their life, someone new to a small town,
  someone who runs the household, someone who does seasonal work,
]
children: [
  a child who just changed schools, an only child, the youngest child of four, the oldest child in the family, a twin,
  a child who lives on a farm, a child who lives in a high-rise, a child with two homes, a child raised by grandparents,
  a child who speaks another language at home, a child whose family runs a shop, a child on a swim team,
  a child in the school choir, a child who is taught at home, a child with a long bus ride to school,
  a child with a new baby in the house, a child who shares a bedroom, a child who lives by the sea,
  a child who collects rocks, a child who draws comics,
]
anyone: someone
persona: "{who}, the kind who {trait}"
traits: [
  plans everything ahead, leaves things to the last minute, hates asking for help, finds it hard to say no,
  counts every penny, is generous to a fault, likes a routine, tries anything once, keeps to themselves,
  knows everybody, notices small details, loses track of time, likes to win, avoids arguments, speaks their mind,
  reads the instructions first, learns by trial and error, keeps old things, throws things out, gets up early,
  stays up late, looks after everyone else, takes promises seriously, is always starting a new hobby,
  double-checks everything, goes by gut feeling, would rather be outdoors, would rather stay home,
  remembers every birthday, likes fixing things, cares what people think, does things their own way,
  asks a lot of questions, is slow to decide, makes lists, sticks to the rules, always has a book going,
  is loyal to old friends, takes on too much, likes things tidy,
]
angles: [
  it happened within the last hour, it happened yesterday, it is due to happen tomorrow, it is still weeks away,
  it is going on right now, it has been building for months, it is the first time, it is the last time,
  it has happened before, it turns on a single remark that somebody made, it turns on a text message,
  it turns on a phone call, it turns on something in the mail, it turns on one particular object,
  it turns on a photograph, it involves a modest sum of money, it involves a date or a deadline,
  it involves a stranger, it involves somebody they have not seen in years, it involves somebody much younger,
  it involves somebody much older, it involves a whole group of people, nobody else is involved,
  nobody else knows yet, they were the last to hear, they heard it secondhand, they came across it by accident,
  it follows from a choice of their own, somebody else made the decision, they have a choice to make,
  a plan has changed, something took far longer than expected, something was over very quickly,
  it would look tiny to an outsider, it will change their daily routine, it concerns a habit of theirs,
  it concerns a skill that they have been practicing, it concerns something they made, it concerns something borrowed,
  it concerns a gift, it concerns a promise, it concerns a favor, it concerns an invitation, it concerns a rule or a form,
  it concerns a mix-up, it is really happening to somebody close to them, it brings back an earlier time,
  it is tied to one particular place, it is tied to the time of year, it is tied to a meal,
  it came up on the way somewhere, it came up while they were tidying, it came up in front of other people,
  they are waiting for an answer, an answer has just come, they are about to see the person involved,
  they have just come back from it, somebody did something without being asked, two things fall on the same day,
  something is being replaced,
]

manners:
  plain: plainly, in everyday words
  terse: briefly, in short but complete sentences
  rambling: in a run-on way, with an aside
  dry: drily, with understatement
  chatty: chattily, as to an old friend
  formal: politely and a little carefully, though still as speech
  blunt: bluntly, the main thing first
  hesitant: hesitantly, with a filler or a false start
  storytelling: as a little story, in the order that it happened
  precise: with exact particulars
  casual: casually, with a bit of slang
  quoting: by reporting what somebody said or wrote
  midstream: without preamble, getting straight to the subject

purposes:
  tell: They just want to tell someone, and ask nothing.
  think_aloud: They are thinking aloud, and ask nothing of the assistant.
  ask_view: They ask what the assistant makes of it.
  ask_help: They ask for one small piece of help that can be given in a sentence or two of talk.

feelings:
  neutral: {matter-of-fact: matter-of-fact, curious: mildly curious, focused: focused, undecided: calmly undecided,
    unbothered: unbothered, reflective: reflective, practical: practical, patient: patient, settled: settled}
  happy: {proud: proud, relieved: relieved, grateful: grateful, excited: excited, amused: amused, touched: touched,
    hopeful: hopeful, content: content, triumphant: triumphant, affectionate: affectionate, playful: playful}
  sad: {lonely: lonely, disappointed: disappointed, grieving: grieving, hurt: hurt, regretful: regretful,
    homesick: homesick, discouraged: discouraged, left out: left out, guilty: guilty, wistful: wistful,
    worn down: worn down, ashamed: ashamed}
  angry: {irritated: irritated, indignant: indignant, resentful: resentful, fed up: fed up, betrayed: betrayed,
    insulted: insulted, frustrated: frustrated, protective: angry on behalf of somebody else, impatient: impatient,
    self-reproaching: angry with themselves, taken for granted: taken for granted}
  fearful: {anxious: anxious, dreading: full of dread, panicky: panicky, uneasy: uneasy, insecure: insecure,
    worried: worried for somebody else, overwhelmed: overwhelmed, intimidated: intimidated, shaken: shaken}
  disgusted: {revolted: revolted, queasy: queasy, appalled: morally appalled, contemptuous: contemptuous,
    put off: put off, creeped out: creeped out, cringing: cringing, disillusioned: disillusioned}
  surprised: {amazed: amazed, stunned: stunned, baffled: baffled, incredulous: incredulous, impressed: impressed,
    caught off guard: caught off guard, startled: startled, intrigued: intrigued}

openness:
  stated: They say how they feel, in their own everyday words.
  implied: They name no feeling, but the facts that they give make it plain.
  played_down: Their words play the feeling down or put a polite face on it, and their voice gives it away.
  voice_only: >-
    Only the voice carries the feeling. The words report something that one person would welcome and another would not,
    with no hint of which: no feeling word, no loaded detail, no exclamation mark. Read on paper, they could just as well
    be said in the opposite mood.
calm_openness:
  stated: Their words make it clear that this is an ordinary matter to them.
  implied: They name no feeling, and the facts are everyday ones.
  played_down: They mention it in passing, as no big thing.
  voice_only: >-
    The words report something that another person might be glad or upset about, with no hint of either. Only the even
    voice shows that this speaker is simply calm.

tactics:
  reflect: put into fresh words the part that matters most to them, without repeating their sentence
  validate: show why their reaction makes sense, given what they said
  react: react sincerely to one particular thing that they said
  credit: give them credit for something that they say they did or care about
  reframe: offer another way to see it that takes nothing away from how they feel
  suggest: acknowledge how it is for them, then offer one small, concrete step that they are free to decline
  offer: acknowledge how it is for them, then offer one definite thing that the two of them could work out by talking now
  make_room: acknowledge the particular thing, and take off the pressure to fix it or to feel otherwise
  celebrate: be glad with them about the particular thing
  savor: help them enjoy it, by dwelling on the best part or on what it makes possible
  play: share the moment with a light touch of humor, never at their expense
  inform: take up their point, and add one true and useful thing that bears on it
  engage: take an interest in the particular thing, and add a thought that moves it along
  answer: give a real, definite answer to what they asked, in a way that suits how they sound
  notice_voice: say in passing how they sound, as an impression
  follow_voice: answer in keeping with the mood in their voice, clearly enough to show that it was heard, without guessing at its cause
  minimize: treats it as too small to be worth a feeling or a mention
  blame: points out how they brought it on themselves
  lecture: moralizes about how they ought to feel or behave
  take_other_side: tells them that they have it wrong, and that anyone else would see it differently
  compare: tells them that other people have it harder, or have done better
  brush_off: makes it clear that it would like to be done with this subject
  alarm: dwells on how badly this could turn out for them
  force_cheer: tells them to drop the feeling and be positive, as though it were a failing
  deflate: picks out the flaw or the catch, and spoils it for them
  judge: draws an unflattering conclusion about what sort of person they are
  condescend: talks down to them, as if they could not manage the obvious
  instruct: hands out routine instructions that they did not ask for
  recite: recites a general fact about the subject, like a reference book
  logistics: turns to scheduling or record keeping that is beside their point
  side_detail: fastens on a minor detail and misses the point
  process: handles it like a help desk handling a ticket
  refer: sends them to some other source or service, and engages no further
  mishear: >-
    takes the words in the wrong mood. It would be a good, friendly reply had the same words been said {}, and it is
    plainly wrong for the voice that they were said in. Its tone matches its mistake
  generic: gives a kind, fitting sentiment that would do for anyone in that mood
  hurry: warmly acknowledges the mood, then wraps it up too quickly with a well-meant assurance
  platitude: warmly acknowledges the mood, then settles for a well-worn kind thought
  parrot: kindly says back what they said and how they seem, and adds nothing
  scripted: is supportive in a rehearsed, professional way, and offers nothing in particular
misheard: {happy: happily, sad: sadly}

openings:
  subject: with a person or thing from the speaker's story, as the subject of a full sentence
  echo: by picking up two or three of the speaker's own words
  interjection: with one small spoken interjection, followed at once by something particular to this story
  you: with the speaker as its subject, and a verb particular to this story
  action: with an action or event from the story, as an -ing phrase
  clause: with a short clause of time, condition or contrast that is particular to this story
  first_person: in the first person, with no formula of sympathy or congratulation
  comment: with a remark on the matter whose first or second word is a telling adjective or noun
  question: with its question

flat_voice: The words suit what the speaker said, but they are spoken in a flat voice, so the care in them does not come through.
