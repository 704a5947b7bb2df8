"""Sentences that took no part in fitting. Their words name no emotion, so only the delivery can carry one."""

# Methods were compared on these.
DEVELOPMENT = (
    "My sister is coming to stay with us.",
    "They changed the locks while I was away.",
    "You waited so long for that answer.",
    "I just heard back from the school.",
    "Take it back to the store on Monday.",
    "Our old car finally got sold.",
    "What are you going to do now?",
)
# For the published score. Write new ones for a new fit.
FINAL = (
    "The plumber came round before breakfast.",
    "He lent the camera to my uncle.",
    "We are changing offices in October.",
    "Did you hear what she said on the phone?",
    "The parcel turned up this morning.",
    "I left my coat at the station.",
    "My teacher asked to meet me on Tuesday.",
    "So the neighbours have all seen it now.",
    "She wrote last week, after five years.",
    "That was the first time in a month.",
    "You never mentioned that he had a son.",
    "They gave me the room at the end of the hall.",
    "The agency called while I was out, and they want an answer by the weekend.",
)
MANDARIN = (
    "我姐姐下个月要来我家住。",
    "他们把会议改到明天了。",
    "房东今天下午来过一次。",
    "你等这个消息很久了吧？",
    "我们的旧车终于卖掉了。",
    "经理让我3点去找他。",
    "学校刚才给我打了电话。",
)
