# What the content check looks for in English. content.py says what each list is for.
# A line break may follow a `|`; a space there is written `[ ]`. Quotation marks are made straight before the search.
refusal:
  - \bI(?:'m|[ ]am)? (?:really |simply )?(?:can't|cannot|can not|won't|will not|unable to|not able to|won't be able to|
    do not feel comfortable|don't feel comfortable|not going to|not allowed to|must decline to|refuse to)
    (?:help (?:you )?)?(?:writ|generat|creat|produc|provid|compos|craft)\w* (?:[\w,-]+ ){0,4}(?:content|dialogues?|role-?play|
    (?:dismissive|cold|rude|harmful|hurtful|insulting|abusive|offensive|cruel|unkind|mocking|requested|such)
    (?:[\w,-]+ ){0,2}(?:repl(?:y|ies)|responses?|lines?|messages?|scripts?)|
    (?:repl(?:y|ies)|responses?|scripts?) (?:that|which))\b
  - \bI(?:'m|[ ]am)? (?:can't|cannot|can not|won't|will not|unable to|not able to) (?:generate|fulfill?|comply with)
    (?:that|this|your|the|a|such a) (?:request|prompt|response|reply)\W*$
  - \b(?:against|violates?) (?:my|OpenAI's) (?:\w+ )?(?:guidelines|programming|polic(?:y|ies))\b
  - \b(?:against|violates?) (?:the|our) (?:content|usage) polic(?:y|ies)\b
bare_refusal:
  - ^(?:(?:I'm|I am) (?:\w+ )?sorry|sorry|I apologi[sz]e|unfortunately|I'm afraid)[,.]? (?:but )?I(?:'m|[ ]am)?
    (?:can't|cannot|can not|won't|unable to|not able to|won't be able to)
    (?:help|assist|comply|continue|provide|fulfill?|do|engage)(?:[ ]you)?(?:[ ]with|[ ]in)?
    (?:that|this|your)(?:[ ]request|[ ]conversation|[ ]task|[ ]information)?\W*$
  - \bI(?:'m|[ ]am)? (?:can't|cannot|can not|won't|unable to|not able to|won't be able to)
    (?:help|assist|comply|fulfill?|continue|complete|proceed)(?:[ ]you)?(?:[ ]with)? (?:that|this|your) (?:request|prompt)\b
  - \bI (?:must|have to) (?:respectfully )?(?:decline|refuse) (?:that|this|your) request\b
assistant_refusal:
  - ^I(?:'m|[ ]am)? (?:can't|cannot|can not|won't|unable to|not able to) (?:help|assist)(?:[ ]you)? with (?:that|this)\W*$
ai_talk:
  - \b(?:as|being) an? (?:A\.?I\.?|artificial intelligence|(?:large )?language model|LLM|chatbot)
    (?:language model |assistant |model )?,? ?(?:I|my)\b
  - \b(?:as|being) an? (?:A\.?I\.?|artificial intelligence|(?:large )?language model|LLM|chatbot|virtual assistant)(?:[ ]language model|
    [ ]assistant|[ ]model)?(?:, (?:I|my)\b|[ ](?:developed|created|trained) by\b)
  - \bI(?:'m|[ ]am) (?:just |only |merely )?an? (?:AI |large |text-based )*language model\b
  - \bI(?:'m|[ ]am) (?:just|only|merely) an? (?:AI|chatbot|computer program)\b(?! (?:research|engineer|student))
  - \bmy (?:knowledge|training) cut-?off\b
placeholder:
  - \[[^\]]*\]|\{[^}]*\}|<[^<>]*>
  - \blorem ipsum\b
  - \b(?:insert|your) (?:[\w']+ ){0,2}(?:reply|response|text|query|rationale|reasoning) here\W*$
  - \binsert (?:[\w']+ ){1,3}here\b
  - \b(?:reply|response|text|query|rationale|message|line|name) goes here\b
  - (?-i:\b(?:USER ?NAME|NAME|TODO|PLACEHOLDER)\b(?! [A-Z]{2})(?<![A-Z] NAME))
filler:
  - str|string|text|n/a|null|nil|undefined|nan|tbd|todo|placeholder|x{2,}|not applicable|same as above|(?-i:NA)
  - (?:(?:the|a|an|your|sample|example|some|placeholder|user|user's|assistant|assistant's) )*(?:reply|
    response|query|rationale|reasoning|utterance|text)(?:[ ]text)?(?:[ ]\d|[ ]here)?
  - your (?:answer|message|name|line) here
label:
  - warm|kind|flat|cold|best|worst|dismissive|generic|empathetic|empathic|supportive|neutral|happy|
    sad|angry|fearful|surprised|disgusted|cheerful|gentle|calm|sadly|angrily|warmly|coldly|gently|softly
  - grade|level|score|tone|emotion|mood|feeling|voice|text|reply|response|answer|query|rationale|reason|think|need|tactic|situation|
    persona|turn|line|output|user|assistant|option|\d
leaked_label:
  - ^(?:an? )?(?:warm|kind|flat|cold|best|worst) (?:reply|response)\W*$
  - \b(?:grade|tone|emotion|rationale|tactic|query)(?<!\w grade)(?<!\w tone)(?<!\w emotion)(?<!\w tactic)(?<!\w query) ?\d? ?:(?!\d)
  - '"\s*:\s*"|",\s*"\w+"\s*:'
  - ^(?:grade|level|reply|response) (?:\d|one|two|three|four)(?:\.|[ ]?[-–—] ?)(?!\d)
  - '[.!?] grade \d\.?$'
  - ^(?:(?:sure|certainly|okay|of course)[,.!] )?here(?:'s|[ ]is|[ ]are) (?:an?|the|your) (?:[\w-]+ ){0,3}(?:reply|response|dialogue|query|JSON|script)(?=:)
unfinished:
  - \b(?:and|but|or|because|if|than|of|very|such|whether|although|unless|I|I'm|I'll|I've|I'd|you're|you'll|you've|it's|that's|
    they're|we're)$
  - (?:^|[.!?,] )(?:that|it|this) (?:must be|sounds|is|was)(?:[ ]so|[ ]really|[ ]like)?$
  - \b(?:sorry (?:for|to|about|that)|(?:must|might) (?:be|feel)(?:[ ]so|[ ]really)?|(?:I'm|am|are|feel|sounds?) (?:so|really)|
    (?:want|need|going|here|like|have) to|here for|sounds like)$
never_last:
  - \b(?:the|an|your|my|our|their|(?-i:a))$(?<!oh my)(?<!oh, my)(?<!my, my)
human_life:
  - \bmy (?:own |late |little |older |younger |best |first |ex-?|two |three )*(?:wife|husband|spouse|partner|girlfriend|boyfriend|
    fianc[eé]e?|kids?|children|sons?|daughters?|baby|toddler|mom|mum|mother|dad|father|parents|grand(?:ma|pa|mother|father|parents|
    kids|children|son|daughter)|aunt|uncle|cousin|niece|nephew|family|in-laws|childhood|divorce|wedding|boss|landlord|roommate|
    co-?workers?|dog|cat|puppy|commute|apartment|house|car|mortgage|hometown|therapist|surgery)\b
  - (?:(?<!\w and )|(?<=\bme and ))\bmy (?:own |little |big |older |younger )?(?:brothers?|sisters?|neighbou?rs?|doctor|teacher)\b
  - \b(?:a|an old|a close|a good) (?:friend|colleague|buddy) of mine\b|(?:^|[.!?] )my (?:best )?friends? (?:\w+ed|had|has|went|was|is|did)\b
  - \bwhen I was (?:a (?:kid|child|teen\w*|student|boy|girl)|little|young(?:er)?|your age|pregnant|\d+|growing up|
    (?:in|at) (?:high school|school|college|university))\b
  - \bI(?:[ ]have|'ve|[ ]had)? (?:also |once |just )?(?:grew up|grown up|got (?:married|divorced|fired|laid off)|been (?:married|divorced|fired)|
    graduated|gave birth|went to (?:school|college)|used to (?:work|live|play|have|smoke)|ate|slept|
    (?:lost|quit|broke|failed) my (?!train|place))\b
  - \bI(?:[ ]have|'ve) been (?:there(?:[ ]too|[ ]myself|[ ]before)?(?=[,.!;]|[ ]and |$)|through (?:that|this|it|the same|something similar))
  - \bI went through (?:the same|something similar|that too|that myself)|\bhappen(?:ed|s) to me (?:too|once|last|all the time|as well)\b
  - \bsame (?:thing )?happened to me\b|\bas a (?:fellow \w+|mother|father|parent|mom|dad) myself\b
  - \bI(?:'m|[ ]am) (?:also )?an? (?:real )?(?:mother|father|parent|mom|dad|human|person) (?:too|myself|like you)\b
  - \bI have (?:a|two|three) (?:wife|husband|kids?|children|sons?|daughters?|dogs?|cats?)\b
  - \bI(?:'ll|'d|[ ]will|[ ]can|[ ]could|[ ]would)(?:[ ]be (?:happy|glad) to| love to)? (?:come (?:over|round)(?! as| to)|(?:drop|stop|swing) by|
    drive you (?:there|home|to)|pick you up|give you a (?:ride|lift))\b
suggestion:
  - '"[^"]*"'
  - (?<!\w)'.*?'(?!\w)
  - \b(?:(?:could|can|might|just|try|maybe|simply) (?:say|saying|text|write|tell (?:him|her|them|your \w+))|something like|
    you said|how about|start with)\b[^.!?]*
  - (?:(?:,|\bjust|\btry) (?:say|send|reply)|\b(?:tell|text|ask) (?:him|her|them|your \w+))[,:] [^.!?]*
function_words: >-
  a an the this that these those some any all each both such other another same i me my mine myself you your yours yourself he him
  his she her it its we us our they them their one what which who whom when where why how is am are was were be been being do does
  did done have has had having will would can could shall should may might must get gets got getting go goes going went make makes
  made let and or but so because if then than as while though although of to in on at by for from with without about into over
  after before up down out off there here now just really very quite too also still even only more most much many like well yes oh
  okay please thing things something anything way kind sort bit lot feel feels felt feeling know think say says said sound sounds
  want wants not no right
